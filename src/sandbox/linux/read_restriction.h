// Chooses how a launch keeps the hidden paths unreadable that its private directories do not leave out.
#pragma once

#include "sandbox/linux/launch_plan.h"

namespace cordon {

// Fills in `plan.readable_paths` if it returns `allowlist`. `plan.view` must be set.
ReadRestriction choose_read_restriction(LaunchPlan& plan);

}  // namespace cordon
