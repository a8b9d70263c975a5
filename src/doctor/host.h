// The platform-specific part of `cordon doctor`.
#pragma once

#include <vector>

#include "doctor/finding.h"

namespace cordon {

// Returns the findings of `probe_layers`, with the fixes for this platform added.
std::vector<Finding> probe_host();

std::string get_bash_install_hint();

}  // namespace cordon
