// Lists what commands can still read of the home directory and the environment.
#pragma once

#include <vector>

#include "doctor/finding.h"
#include "policy/policy.h"

namespace cordon {

// The findings hold names only, never a file's contents or a variable's value.
std::vector<Finding> list_home_inventory(const Policy& policy);

}  // namespace cordon
