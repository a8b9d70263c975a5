// The sandbox's first process, and PID 1 of its PID namespace if it has one. Init builds the mounts, starts
// the broker, forwards signals and cleans up. No sandboxed process can kill init, and init kills them all
// when its channel to the supervisor closes. The code that only init runs is in init/.
#pragma once

#include "sandbox/linux/inherited_handles.h"
#include "sandbox/linux/launch_plan.h"

namespace cordon {

[[noreturn]] void run_init(LaunchPlan& plan, InheritedHandles& handles);

}  // namespace cordon
