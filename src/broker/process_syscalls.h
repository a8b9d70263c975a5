// Handles syscalls on processes. On a terminal the command shares cordon's process group, which has no ID in
// the sandbox's PID namespace.
#pragma once

#include "broker/core/denial_queue.h"
#include "broker/transport/syscall.h"
#include "protocol/sandbox.h"

namespace cordon::broker {

// An exiting shell restores its original process group as the terminal's foreground group.
Reply handle_set_foreground(const Syscall& call, const ChannelToSupervisor& supervisor);

// kill(0, …) must signal only the group members that are in the sandbox.
Reply handle_signal_group(const Syscall& call);

Reply deny_user_namespace(const Syscall& call, DenialQueue& denials);

// A thread can have only one tracer, so no debugger can attach while the broker traces it.
Reply deny_debugger(const Syscall& call, DenialQueue& denials);

}  // namespace cordon::broker
