// Checks whether a client's settings are equivalent to those of a session's sandbox.
#pragma once

#include <set>
#include <string>

#include "settings/settings.h"

namespace cordon {

class PolicyMatcher {
 public:
  explicit PolicyMatcher(const std::string& encoded_settings);

  // Records a host or key use that was approved with "always". `value` will appear in the settings, but the
  // session already allows it.
  void record_saved_approval(const std::string& value) { saved_approvals_.insert(value); }

  // Returns whether `encoded_settings` are equivalent. If so, they become the baseline for later comparisons.
  bool adopt_if_equivalent(const std::string& encoded_settings);

 private:
  std::string encoded_settings_;
  std::set<std::string> saved_approvals_;
};

}  // namespace cordon
