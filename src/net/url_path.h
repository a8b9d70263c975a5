// The ways in which servers may interpret the path of an HTTP request.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace cordon {

// A % that does not start a valid escape is kept.
std::string percent_decode(std::string_view text);

// Servers differ on double escapes, backslashes, `;` parameters and trailing dots. Returns each
// interpretation of `path`, which has no query: decoded, lowercased and without empty segments. Returns an
// empty list if `path` is malformed or any interpretation has a dot segment, because then none is reliable.
Strings get_path_interpretations(std::string_view path);

}  // namespace cordon
