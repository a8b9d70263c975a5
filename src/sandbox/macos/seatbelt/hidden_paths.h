// Translates the policy's hidden paths into filters.
#pragma once

#include "sandbox/macos/seatbelt/pinned_ancestors.h"

namespace cordon::seatbelt {

struct HiddenPaths {
  Filter paths;
  Filter ancestors;  // See `PinnedAncestors`.
};

HiddenPaths find_hidden_paths(const ReadRules& rules, const PinnedAncestors& pinned);

}  // namespace cordon::seatbelt
