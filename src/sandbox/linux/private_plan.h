// The supervisor's part in giving a sandbox its private home directory and /tmp.
#pragma once

#include "sandbox/linux/launch_plan.h"

namespace cordon {

// Scans the host's directories, prepares their stores, and fills in the members of `plan` that describe them.
// Without namespaces, adds the variables that name the stores.
void plan_private_directories(LaunchPlan& plan);

}  // namespace cordon
