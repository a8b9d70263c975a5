#include "net/host_pattern.h"

#include <fnmatch.h>

#include <algorithm>

namespace cordon {
namespace {

// An inner * matches within one label; a leading "*." matches any number of labels.
bool matches_inner_wildcard(std::string pattern, std::string name) {
  const bool matches_any_depth = pattern.starts_with("*.");
  std::replace(pattern.begin(), pattern.end(), '.', '/');
  std::replace(name.begin(), name.end(), '.', '/');
  for (size_t start = 0; fnmatch(pattern.c_str(), name.c_str() + start, FNM_PATHNAME) != 0; ++start) {
    start = name.find('/', start);
    if (!matches_any_depth || start == std::string::npos) return false;
  }
  return true;
}

}  // namespace

bool HostPattern::is_address_wildcard() const {
  return name != "*" && name.contains('*') && name.find_first_not_of("0123456789.*") == std::string::npos;
}

bool HostPattern::matches_across_labels(const Host& host) const {
  return name == host.name || (name.contains('*') && fnmatch(name.c_str(), host.name.c_str(), 0) == 0);
}

bool HostPattern::has_inner_wildcard() const {
  return name != "*" && name.find('*', name.starts_with("*.") ? 1 : 0) != std::string::npos;
}

bool HostPattern::matches(const Host& host) const {
  if (name == "*" || name == host.name) return true;
  return !host.address && name.contains('*') && matches_inner_wildcard(name, host.name);
}

}  // namespace cordon
