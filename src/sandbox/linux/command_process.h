// The process that confines itself and then executes the command.
#pragma once

#include "protocol/init.h"
#include "sandbox/linux/inherited_handles.h"
#include "sandbox/linux/launch_plan.h"

namespace cordon {

struct StartedCommand {
  pid_t pid;
  Fd listener;  // The seccomp listener fd. Invalid if the calling thread traces the command.
};

// Called by the broker. Returns once the sandbox setup is complete. In a PID namespace, the command becomes a
// child of init.
StartedCommand start_command(const LaunchPlan& plan, const InheritedHandles& handles,
                             const ChannelToInit& init);

}  // namespace cordon
