// The broker: the process that performs, or denies, each trapped syscall on the command's behalf.
#pragma once

#include "base/fd.h"
#include "broker/core/launch_description.h"
#include "protocol/init.h"
#include "protocol/shared_flags.h"

namespace cordon::broker {

struct BrokerHandles {
  const ChannelToSupervisor& supervisor;
  const ChannelToInit& init;
  Fd proxy;
  Fd listener;  // The notification fd of the command's seccomp filter. Empty if the broker uses ptrace.
  const Fd& lock_file;
  const Fd& host_root;  // For `ScopedHostRoot`.
  SharedFlags& flags;
};

// Handles the syscalls of `command_pid` and its descendants, and exits when no process is left. The process
// must already have dropped its privileges and called init_interrupt_signal.
[[noreturn]] void run_broker(const LaunchDescription& launch, BrokerHandles handles, pid_t command_pid);

}  // namespace cordon::broker
