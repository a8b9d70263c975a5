// Removes or sanitizes what commands leave behind. Init does this because it survives a kill of the
// supervisor.
#pragma once

#include "sandbox/linux/init/state.h"

namespace cordon {

// Cleans up after all commands except `running`, and sends the resulting denials to the supervisor.
void clean_up_commands(InitState& init, const CommandIds& running);

// Kills all sandboxed processes, cleans up after them, and reports the command's exit. Also works after a
// failed setup.
void clean_up_sandbox(InitState& init);

}  // namespace cordon
