// Translates the policy's writable paths into filters.
#pragma once

#include <vector>

#include "policy/policy.h"
#include "sandbox/macos/seatbelt/deny_filters.h"
#include "sandbox/macos/seatbelt/pinned_ancestors.h"

namespace cordon::seatbelt {

struct WritablePaths {
  Filter paths;              // Excludes the paths that allow no change at all.
  Filter pinned;             // Can be neither created nor removed.
  DenyFilters deny_filters;  // Apply within `paths`.
};

// `derived_rules` are the protected paths that were found by scanning the filesystem. The caller must exclude
// hidden paths.
WritablePaths find_writable_paths(const Policy& policy, const PinnedAncestors& pinned_ancestors,
                                  const std::vector<PathRule>& derived_rules);

}  // namespace cordon::seatbelt
