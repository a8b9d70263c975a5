// Wraps std::format in one function. A direct call would compile the whole formatting engine, about two
// seconds of work, into each translation unit.
#pragma once

#include <format>
#include <string>
#include <string_view>

namespace cordon {

// The program's only call of std::vformat.
std::string format_arguments(std::string_view pattern, std::format_args arguments);

// Equivalent to std::format. `pattern` is checked at compile time.
template <typename... Args>
std::string format_text(std::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_arguments(pattern.get(), std::make_format_args(arguments...));
}

}  // namespace cordon
