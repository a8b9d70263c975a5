// A host pattern from the settings: NAME, *.SUFFIX, a name with an inner *, or *, with an optional port.
#pragma once

#include <string>
#include <string_view>

#include "net/host_name.h"

namespace cordon {

struct HostPattern {
  std::string name;   // In canonical form.
  uint16_t port = 0;  // 0 matches every port.

  bool has_inner_wildcard() const;
  bool is_address_wildcard() const;  // For example, 10.*.*.*.
  // Returns whether the name or address of `host` matches when each * matches any text, including dots.
  bool matches_across_labels(const Host& host) const;
  bool matches(const Host& host) const;  // Ignores the port.
  bool matches_port(uint16_t target_port) const { return port == 0 || port == target_port; }
  bool matches(const Target& target) const { return matches_port(target.port) && matches(target.host); }
};

}  // namespace cordon
