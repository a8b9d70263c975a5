// The private home directory with its shared entries, which are most of a sandbox's mounts. The namespace
// helper builds it as a detached tree while the supervisor forks init, and init attaches it.
#pragma once

#include "protocol/namespace_helper.h"
#include "sandbox/linux/launch_plan.h"

namespace cordon {

// Returns nullopt if init must mount everything itself.
std::optional<namespace_helper::HomeTreeRequest> make_home_tree_request(const LaunchPlan& plan);

// Call after `build_generic_mounts`. Throws if a resource is exhausted. Omits what it cannot mount for
// another reason, such as a missing mount point, which init repairs or reports.
namespace_helper::HomeTree build_home_tree(const namespace_helper::HomeTreeRequest& request);

}  // namespace cordon
