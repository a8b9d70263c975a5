// Finds grants that defeat the sandbox by letting a sandboxed command act with the user's full privileges.
#pragma once

#include <vector>

#include "doctor/finding.h"
#include "policy/policy.h"

namespace cordon {

// Returns one warning per risky grant.
std::vector<Finding> find_risky_grants(const Policy& policy);

}  // namespace cordon
