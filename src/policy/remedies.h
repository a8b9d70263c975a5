// Formats the `cordon allow` command lines that denials offer as remedies.
#pragma once

#include <string>
#include <string_view>

#include "policy/events.h"

namespace cordon {

// Returns `path` as one shell word on one printable line, with a leading `home` written as an unquoted "~".
std::string quote_path_for_shell(std::string_view path, std::string_view home);

// Returns a remedy in the imperative, such as "run `cordon allow read ~/.foo`". `path` must be absolute.
// Every `access` other than `read` needs a write grant.
std::string format_allow_remedy(Access access, std::string_view path, std::string_view home);

// Like `format_allow_remedy`, for reading every path that the absolute `glob` matches.
std::string format_allow_glob_remedy(std::string_view glob, std::string_view home);

// Returns `remedy` with a key of srt's settings file in place of `cordon allow`, whose files srt does not
// read.
std::string convert_remedy_for_srt(std::string_view remedy);

}  // namespace cordon
