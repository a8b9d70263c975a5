// The format of the binary files in cordon's state directory: a list of strings, each preceded by its length
// as a 32-bit integer in native byte order. A nested list is stored as one string. Unlike JSON, the format
// can hold paths that are not UTF-8. Existing files must stay readable, so it must not change.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace cordon {

std::string encode_string_record(const Strings& fields);
// Returns nullopt if `bytes` ends inside a length or a string.
std::optional<Strings> decode_string_record(std::string_view bytes);

}  // namespace cordon
