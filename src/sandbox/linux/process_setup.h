// Starts the sandbox's processes, and detaches those other than the command from the caller.
#pragma once

#include <functional>

#include "protocol/sandbox.h"

namespace cordon {

// Starts a process that runs `body` and exits. `flags` are passed to clone. With CLONE_VM | CLONE_VFORK the
// child shares the caller's memory until exec, and must not modify anything that the caller uses.
pid_t start_process(const ChannelToSupervisor& supervisor, int flags, const std::function<void()>& body);

// Keeps a signal to the supervisor's process group from killing the calling process. Also resets SIGCHLD,
// which cordon's caller may have ignored.
void block_all_signals();

// The command inherits the caller's session, rlimits and umask. Init and the broker call this function so
// that those do not constrain them.
void detach_from_caller();

}  // namespace cordon
