// Decides when the broker may let the kernel continue a trapped syscall, instead of performing it.
//
// The kernel reads the arguments again when it continues. By then another thread may have changed the memory
// that they point to, the file at an fd number, or what a path resolves to. A syscall may therefore continue
// only if the broker's check used nothing but registers, or if the kernel enforces the policy for every value
// of the other arguments.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <optional>

#include "seccomp/isolation_mode.h"
#include "seccomp/syscall_table.h"

namespace cordon::broker {

// Returns true if Landlock alone enforces the policy for an open of any path. `register_flags` is nullopt for
// openat2, whose flags are in memory.
constexpr bool can_continue_open(const IsolationMode& mode, std::optional<uint64_t> register_flags) {
  if (!mode.has_landlock()) return false;
  // The worst case for both checks below: a read-only open that truncates.
  const uint64_t flags = register_flags.value_or(O_RDONLY | O_TRUNC);
  const uint64_t access_mode = flags & O_ACCMODE;
  if (mode.traps_all_opens() && access_mode != O_WRONLY) return false;
  // Before `kTruncateVersion`, Landlock denies a truncation only as part of an open for writing.
  const bool truncates_without_write_access =
      (flags & O_TRUNC) != 0 && access_mode != O_WRONLY && access_mode != O_RDWR;
  return mode.landlock_abi >= landlock::kTruncateVersion || !truncates_without_write_access;
}

// Landlock denies creating a socket file, and every other address is in the sandbox's network namespace.
constexpr bool can_continue_bind(const IsolationMode& mode) {
  return mode.host_mode == HostMode::namespaces && mode.has_landlock();
}

// Landlock denies connecting to a host's socket file that no rule allows, and every other address is in the
// sandbox's network namespace.
constexpr bool can_continue_connect(const IsolationMode& mode) {
  return mode.host_mode == HostMode::namespaces && mode.landlock_abi >= landlock::kConnectUnixVersion;
}

// A seccomp listener takes precedence over a tracer, and WSL's listener lets every `bind` that it receives
// continue. Only SIGSYS takes precedence over a listener, so a tracing broker receives as SIGSYS every
// syscall that the kernel need not execute for the caller. Such a syscall cannot continue.
constexpr bool is_trapped_by_sigsys(Operation operation) {
  using enum Operation;
  return operation != open && operation != open_how && operation != check_access &&
         operation != close_staged_file && operation != set_foreground && operation != kill &&
         operation != set_limit;
}

// Returns true if `operation` may continue for at least some arguments. The broker checks this for every
// reply that continues a syscall, after the handler's own check of the arguments.
constexpr bool can_continue(const IsolationMode& mode, Operation operation) {
  if (mode.uses_ptrace() && is_trapped_by_sigsys(operation)) return false;
  using enum Operation;
  switch (operation) {
    case open:
      return can_continue_open(mode, O_WRONLY);
    case open_how:
      return can_continue_open(mode, std::nullopt);
    case bind:
      return can_continue_bind(mode);
    case connect:
      return can_continue_connect(mode);
    case socket_call:  // A register selects bind or connect.
      return can_continue_bind(mode) || can_continue_connect(mode);

    // The policy does not restrict these. They are trapped only so that the broker can emulate some cases.
    case check_access:
    case close_staged_file:
    case set_foreground:
    case get_socket_name:
    // The broker checks only registers: a task ID, an IPC ID and command, or a socket's family and type.
    case kill:
    case set_limit:
    case set_scheduling:
    case set_priority:
    case signal_task:
    case set_signal_owner:
    case set_process_group:
    case use_ipc:
    case control_ipc:
    case make_socket:
      return true;

    // The broker performs or denies these.
    case make_directory:
    case make_node:
    case make_symlink:
    case remove:
    case rename:
    case link:
    case truncate:
    case set_mode:
    case set_owner:
    case set_times:
    case set_attribute:
    case remove_attribute:
    case make_pair:
    case listen:
    case get_ipc:
    case make_user_namespace:
    case debug:
      return false;
  }
  return false;
}

}  // namespace cordon::broker
