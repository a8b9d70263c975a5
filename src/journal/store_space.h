// The limits of the store, its approximate size, and the free space of its filesystem.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "base/fd.h"
#include "settings/config/sandbox_config.h"

namespace cordon::journal {

struct DiskSpace {
  uint64_t available_bytes = 0;
  uint64_t reserve_bytes = 0;  // Below this, the disk is nearly full.

  bool is_nearly_full() const { return available_bytes < reserve_bytes; }
  // Small files are kept even on a nearly full disk, up to this total: dropping them would gain nothing.
  uint64_t get_minimum_store_size() const { return reserve_bytes / 16; }
};

// For the filesystem of `directory`. Reports no shortage on error.
DiskSpace read_disk_space(const Fd& directory);

// The content of the usage file.
struct StoreUsage {
  uint64_t bytes = 0;
  uint64_t bytes_after_eviction = 0;
  int64_t eviction_time_ns = 0;
};

// Both take the store's directory, and ignore errors, which only delay an eviction.
StoreUsage read_usage(const Fd& store);
StoreUsage update_usage(const Fd& store, const std::function<void(StoreUsage&)>& update);

// Returns sandbox.journal.maxSize, by default 5 GiB or a tenth of the space that is free without the store.
uint64_t get_size_limit(const SandboxConfig& config, const DiskSpace& disk, const StoreUsage& usage);

}  // namespace cordon::journal
