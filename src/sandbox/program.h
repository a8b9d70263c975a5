// The final exec of a command.
#pragma once

#include "protocol/zygote.h"

namespace cordon {

// Duplicates the fds of `request` onto the numbers that the command expects, which may replace any other fd.
// Returns false, with errno set, on failure.
bool install_command_fds(const message::SpawnRequest& request);

// Executes `arguments`, searching the PATH of `environment`. On failure, prints the error and exits with 126
// or 127, as a shell would.
[[noreturn]] void execute_program(const Strings& arguments, const Strings& environment);

}  // namespace cordon
