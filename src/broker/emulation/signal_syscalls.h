// Restricts syscalls that take a PID. Without a PID namespace, a command can address every process of the
// user.
#pragma once

#include "broker/core/launch_description.h"
#include "broker/transport/syscall.h"

namespace cordon::broker {

// Allows a syscall on a single task if that task is in the sandbox. The TID is in a register, so it cannot
// change after the check.
Reply handle_task_syscall(const Syscall& call);

// The terminal signals a whole background process group when one member reads from it, so no sandbox process
// may join a host process group.
Reply handle_setpgid(const Syscall& call);

// Handlers for kill and F_SETOWN, which also accept a process group. Used only if Landlock cannot scope
// signals.
Reply handle_kill(const Syscall& call, const LaunchDescription& launch);
Reply handle_set_signal_owner(const Syscall& call, const LaunchDescription& launch);

}  // namespace cordon::broker
