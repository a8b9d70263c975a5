// Describes which kernel mechanisms confine one sandbox. The launch computes this value once. The seccomp
// filter, the Landlock ruleset and the broker's use of the kernel all follow from it.
#pragma once

#include "base/linux/landlock.h"
#include "seccomp/compiled_filter.h"

namespace cordon {

// What the host permits. A sandbox with neither namespaces nor a seccomp listener is not supported.
enum class HostMode {
  namespaces,  // Namespaces, and a seccomp listener for the broker.
  ptrace,      // Namespaces. The broker traces the command, since no seccomp listener is available.
  landlock,    // A seccomp listener. Landlock, seccomp and the broker emulate the namespaces.
};

// How the paths that the policy hides are kept unreadable.
enum class ReadRestriction {
  none,  // The kernel need not hide any path.
  // Landlock allows reading only the siblings of each hidden path and of its ancestors. With namespaces, a
  // mount also masks each hidden path.
  allowlist,
  broker,  // No such allowlist exists, so the broker performs every open.
};

struct IsolationMode {
  HostMode host_mode;
  int landlock_abi;  // 0 without Landlock.
  ReadRestriction read_restriction = ReadRestriction::none;
  bool requests_user_namespaces = false;  // The setting allowNestedUserNamespaces.

  constexpr bool has_namespaces() const { return host_mode != HostMode::landlock; }
  constexpr bool uses_ptrace() const { return host_mode == HostMode::ptrace; }
  constexpr bool has_landlock() const { return landlock_abi > 0; }
  constexpr bool has_read_allowlist() const { return read_restriction == ReadRestriction::allowlist; }
  constexpr bool allows_user_namespaces() const { return requests_user_namespaces && has_namespaces(); }

  // Returns true if read-only opens are trapped too. Without namespaces they must be, because no Landlock
  // rule can substitute the sandbox's /proc, /dev and resolver files for the host's. An allowlist or its mask
  // mounts then still prevent a hidden program from running, since the broker does not intercept the kernel's
  // read of an executable.
  constexpr bool traps_all_opens() const {
    return read_restriction == ReadRestriction::broker || !has_namespaces() || !has_landlock();
  }
};

// Returns the argument for `get_compiled_filter`.
constexpr unsigned get_filter_variant(const IsolationMode& mode) {
  if (!mode.has_namespaces())
    return mode.landlock_abi >= landlock::kScopeVersion ? kWithoutNamespaces : kWithoutSignalScope;
  unsigned variant = 0;
  if (mode.traps_all_opens()) variant |= kTrapEveryOpen;
  if (mode.allows_user_namespaces()) variant |= kAllowUserNamespaces;
  if (mode.landlock_abi < landlock::kConnectUnixVersion) variant |= kEmulateLandlockScope;
  if (mode.uses_ptrace()) variant |= kTraced;
  return variant;
}

}  // namespace cordon
