// Serializes settings for a session server of the same cordon build. Ignored entries and warnings are
// omitted.
#pragma once

#include <string>
#include <string_view>

#include "settings/settings.h"

namespace cordon {

std::string encode_settings(const Settings& settings);
// Throws an `Error` with EPROTO if `bytes` is malformed.
Settings decode_settings(std::string_view bytes);

}  // namespace cordon
