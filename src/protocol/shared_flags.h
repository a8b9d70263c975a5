// Flags in memory that the supervisor shares with the broker, which reads them without a syscall.
#pragma once

#include <sys/mman.h>

#include <atomic>
#include <memory>

#include "base/error.h"

namespace cordon {

struct SharedFlags {
  // The session had no running command at some time since the broker last checked.
  std::atomic<bool> was_idle;
  // The provenance service must check commits and mark each new index.
  std::atomic<bool> has_rejected_updates;

  struct Unmap {
    void operator()(SharedFlags* flags) const { munmap(flags, sizeof *flags); }
  };
  using Mapping = std::unique_ptr<SharedFlags, Unmap>;

  // Processes that are forked afterwards share the mapping.
  static Mapping create() {
    void* memory =
        mmap(nullptr, sizeof(SharedFlags), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail_errno("map shared memory for the broker");
    return Mapping(static_cast<SharedFlags*>(memory));  // New pages are zero-filled, so both flags are false.
  }
};

}  // namespace cordon
