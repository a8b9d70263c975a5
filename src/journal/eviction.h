// Keeps the store, which all projects share, within its size and age.
#pragma once

#include <string>

#include "journal/store_space.h"

namespace cordon::journal {

// Returns whether `evict_from_store` has work that can wait: the store is too large, or a day has passed.
bool is_eviction_due(const SandboxConfig& config, const DiskSpace& disk, const StoreUsage& usage);

// Removes expired entries. While the store is too large, removes regenerable files and then the files of
// entries older than a day. While the disk is nearly full, goes on to the largest of the rest, and returns
// how many bytes of those it has removed. Does nothing while another process holds the eviction lock.
uint64_t evict_from_store(const Fd& store, const SandboxConfig& config);

// Keeps any eviction from starting while the fd is open. Waits for one that is running.
Fd suspend_eviction(const Fd& store);

}  // namespace cordon::journal
