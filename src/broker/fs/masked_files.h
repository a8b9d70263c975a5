// Handles reads of masked credential files.
#pragma once

#include <string_view>

#include "base/fd.h"
#include "protocol/tls_proxy.h"

namespace cordon::broker {

// Returns a new memfd with the masked content of `path`. Returns an empty Fd if `path` is not masked or
// `artifacts` is null.
Fd open_masked_file(const InterceptionArtifacts* artifacts, std::string_view path);

}  // namespace cordon::broker
