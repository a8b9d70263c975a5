// Probes the filesystem and the environment once, and builds a `Policy` from the results.
#pragma once

#include "policy/policy.h"

namespace cordon {

// Does not modify the filesystem. `extra_protected_files` get the same protection as cordon's installed
// files.
Policy build_policy(Settings settings, Strings extra_protected_files = {});

}  // namespace cordon
