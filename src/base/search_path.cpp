#include "base/search_path.h"

#include <algorithm>
#include <cstdlib>

namespace cordon {

Strings split_search_path(std::string_view list) {
  Strings entries;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(':', start), list.size());
    entries.emplace_back(end == start ? "." : list.substr(start, end - start));
    start = end + 1;
  }
  return entries;
}

std::string_view get_search_path() {
  const char* path = getenv("PATH");
  return path != nullptr ? path : kStandardPath;
}

}  // namespace cordon
