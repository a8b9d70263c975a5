// Builds the command's Landlock ruleset. It allows almost no writes: the broker performs the others on the
// command's behalf.
#pragma once

#include "base/linux/landlock.h"
#include "sandbox/linux/launch_plan.h"

namespace cordon {

landlock::Ruleset make_ruleset(const LaunchPlan& plan);

// Without namespaces, enforces the broker's ruleset, within which the command's is nested. The kernel then
// prevents the broker from inspecting host processes and from changing directory entries outside the writable
// directories.
void confine_broker(const LaunchPlan& plan);

// Adds the supervisor's share of `rules` while init is mounting. A Landlock rule is bound to an inode,
// regardless of the mount.
void allow_host_paths(const LaunchPlan& plan, const landlock::Ruleset& rules);

}  // namespace cordon
