// Prunes an overlay's upperdir so that it does not shadow newer entries of a lower layer, and merges it into
// a lower layer.
#pragma once

#include "base/fd.h"

namespace cordon {

// For each name in both layers, removes the entry in `upper` if it is a whiteout or older than the entry in
// `lower`. Visits only the directories that exist in both. No overlay may be writing to `upper`.
void prune_upper_layer(const Fd& upper, const Fd& lower);

// Atomically renames each entry of `upper` into `lower`, and removes whiteouts. Directories that exist in
// both are merged. No overlay may be writing to `upper`.
void merge_into_lower_layer(const Fd& upper, const Fd& lower);

}  // namespace cordon
