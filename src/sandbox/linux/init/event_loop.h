// What init does while the command runs: reaps children, and serves the supervisor and the broker.
#pragma once

#include "sandbox/linux/init/state.h"

namespace cordon {

// Returns when the command has exited or the supervisor has closed its channel.
void run_init_event_loop(InitState& init);

}  // namespace cordon
