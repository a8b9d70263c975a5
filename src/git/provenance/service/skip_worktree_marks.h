// Makes git inside a sandbox skip files whose update was rejected, so that `git commit -a`, `git add -A` and
// `git stash` keep git's version. Reads of the index are not trapped, so the skip-worktree marks are written
// to the real index.
#pragma once

#include <span>

#include "base/fd.h"
#include "git/provenance/rejected_updates.h"

namespace cordon::provenance {

enum class Marking { on, off };

// `updates` must belong to one worktree. Clears `old_versions` of the updates that are no longer pending.
// Leaves the index unchanged if another process keeps it locked. `broker_lock` is the lock file of
// `BrokerLock`.
void apply_marks(std::span<RejectedUpdate> updates, Marking marking, const Fd& broker_lock);

}  // namespace cordon::provenance
