// On some filesystems a file has several names: case variants and, on Windows, an 8.3 short name such as
// GIT~1. Rules match by name, so on those filesystems the broker denies every path that could be an alias of
// a path in a rule.
#pragma once

#include "broker/core/access_checker.h"

namespace cordon::broker {

class CaseFoldingCheck {
 public:
  explicit CaseFoldingCheck(AccessChecker& checker);

  // Returns a denial if `path` could be such an alias.
  std::optional<AccessDecision> check_path(const std::string& path) const;

 private:
  bool could_bypass_rule(const std::string& path, std::string_view directory) const;

  AccessChecker& checker_;
  // Lowercased case-insensitive directories that are writable or contain a rule's path.
  Strings directories_;
};

}  // namespace cordon::broker
