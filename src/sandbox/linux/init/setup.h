// Init's part of a launch: starts the broker, and builds the sandbox's mounts while the broker starts the
// command.
#pragma once

#include "sandbox/linux/init/state.h"

namespace cordon {

// The command cannot run unless this function succeeds.
void set_up_sandbox(InitState& init);

}  // namespace cordon
