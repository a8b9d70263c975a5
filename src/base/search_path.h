// Colon-separated directory lists such as PATH.
#pragma once

#include <string_view>

#include "base/text.h"

namespace cordon {

inline constexpr std::string_view kStandardPath = "/usr/local/bin:/usr/bin:/bin";

// Returns the entries of the colon-separated `list`. An empty entry means the working directory, ".".
Strings split_search_path(std::string_view list);

// Returns $PATH, or `kStandardPath` if it is unset.
std::string_view get_search_path();

}  // namespace cordon
