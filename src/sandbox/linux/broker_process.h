// The entry point of the broker process, which confines itself, starts the command and calls into broker/.
#pragma once

#include "protocol/init.h"
#include "sandbox/linux/inherited_handles.h"
#include "sandbox/linux/launch_plan.h"

namespace cordon {

// Drops privileges, starts the command, and handles trapped syscalls until no sandbox process remains.
[[noreturn]] void run_broker_process(const LaunchPlan& plan, InheritedHandles& handles,
                                     const ChannelToInit& init);

}  // namespace cordon
