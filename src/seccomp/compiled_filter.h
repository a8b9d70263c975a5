// The seccomp filter, compiled at build time. The rules are in compiler/.
#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <span>

namespace cordon {

// The bit flags that make up a variant number. `get_filter_variant` selects the variant for a sandbox.
enum FilterVariant : unsigned {
  kTrapEveryOpen = 1,
  kAllowUserNamespaces = 2,
  kEmulateLandlockScope = 4,  // For a Landlock ABI that cannot scope Unix sockets or signals.
  kTraced = 8,                // For a broker that uses ptrace instead of a seccomp listener.
  kFilterVariantCount = 16,   // Every combination of the flags above is compiled,
  kWithoutNamespaces = 16 | kTrapEveryOpen | kEmulateLandlockScope,  // as are these two variants.
  kWithoutSignalScope = 32 | kWithoutNamespaces,
};

constexpr bool has_variant_flags(unsigned variant, FilterVariant flags) {
  return (variant & flags) == flags;
}

std::span<const sock_filter> get_compiled_filter(unsigned variant);

// Returns the index in `kTrappedSyscalls` of syscall `number` on `architecture`, or -1.
int find_trapped_syscall_index(uint32_t architecture, int number);

}  // namespace cordon
