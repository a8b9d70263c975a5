// For macOS, which has no broker: finds before launch the protected paths that the broker discovers on
// demand.
#pragma once

#include <vector>

#include "policy/policy.h"

namespace cordon {

inline constexpr size_t kMaxDirectoriesToSearch = 100'000;

// Scans every directory of the workspace roots, except under node_modules. Throws if a root has more than
// `max_directories` directories.
std::vector<PathRule> find_protected_paths(const Policy& policy,
                                           size_t max_directories = kMaxDirectoriesToSearch);

}  // namespace cordon
