// Transforms init's copy of the host's mounts into the sandbox's: read-only, with a new /proc and /dev, and
// with the writable and the private directories attached.
#pragma once

#include "base/linux/landlock.h"
#include "sandbox/linux/init/live_view.h"

namespace cordon {

// The first step. Throws `NamespacesUnavailable` if the host denies mounting.
void mount_new_procfs(const LaunchPlan& plan);

// Performs the remaining steps, and adds Landlock rules for the new mounts to `rules`.
void build_mounts(const LaunchPlan& plan, const landlock::Ruleset& rules, HelperMounts& helper_mounts,
                  LiveView& view);

}  // namespace cordon
