// Converts a run's denials into the smallest settings change that would allow the denied accesses.
#pragma once

#include <string>
#include <vector>

#include "policy/events.h"
#include "policy/policy.h"

namespace cordon {

struct Proposal {
  Key key;
  std::string value;  // As it will be written to the settings file.
  Strings warnings;   // The risks for which this proposal needs a separate prompt.
};

// Omits accesses that the user's explicit rules deny, and accesses that no setting can allow.
std::vector<Proposal> propose_settings(const Policy& policy, const std::vector<Denial>& denials);

}  // namespace cordon
