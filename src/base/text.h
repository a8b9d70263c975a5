// Small pure string helpers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

using Strings = std::vector<std::string>;

std::string to_ascii_lower(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);

// Returns the non-empty substrings between occurrences of `separator`.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);

// Returns nullopt unless all of `text` is a number in `base`.
std::optional<unsigned long> parse_number(std::string_view text, int base = 10);

// Returns `text` with control characters, invisible or bidirectional Unicode and invalid UTF-8 escaped as hex
// bytes, so that it stays on one line and cannot control a terminal.
std::string escape_unprintable(std::string_view text);

// Returns `text` quoted as a single shell word.
std::string quote_shell_word(std::string_view text);

// Returns the null-terminated array that exec takes. The pointers refer into `strings`.
std::vector<char*> to_c_strings(const Strings& strings);
Strings from_c_strings(const char* const* array);  // A null `array` counts as empty.

}  // namespace cordon
