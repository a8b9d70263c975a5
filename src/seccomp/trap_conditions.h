// States which filter variants trap each operation. compiler/trap_rules.cpp adds the conditions on arguments.
#pragma once

#include "seccomp/compiled_filter.h"
#include "seccomp/syscall_table.h"

namespace cordon::broker {

// Returns true if filter `variant` traps `operation` for at least some arguments.
constexpr bool is_trapped(Operation operation, unsigned variant) {
  const bool has_namespaces = !has_variant_flags(variant, kWithoutNamespaces);
  const bool uses_ptrace = has_variant_flags(variant, kTraced);
  const bool emulates_landlock_scope = has_variant_flags(variant, kEmulateLandlockScope);
  const bool can_signal_host_tasks = has_variant_flags(variant, kWithoutSignalScope);
  using enum Operation;
  switch (operation) {
    case open:
    case open_how:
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
    case check_access:
    case close_staged_file:
    case bind:
    case connect:
    case set_foreground:
    case set_limit:
      return true;
    case socket_call:  // The other variants fail it with ENOSYS.
      return has_namespaces && !uses_ptrace;
    case make_pair:
      return emulates_landlock_scope;
    case kill:  // Even in a PID namespace, the command may share a process group with cordon's caller.
      return has_namespaces ? emulates_landlock_scope : can_signal_host_tasks;
    case make_user_namespace:  // Includes a clone that would escape the tracer.
      return !has_variant_flags(variant, kAllowUserNamespaces) || uses_ptrace;
    case debug:
      return uses_ptrace;
    case make_socket:
    case listen:
    case get_socket_name:
    case set_scheduling:
    case set_priority:
    case set_process_group:
    case get_ipc:
    case use_ipc:
    case control_ipc:
      return !has_namespaces;
    case signal_task:
    case set_signal_owner:
      return can_signal_host_tasks;
  }
  return false;
}

// Returns true if any variant for the ptrace mode traps `operation`. A filter that the command installs can
// stop other syscalls too, for which that mode has no handler.
constexpr bool is_trapped_in_ptrace_mode(Operation operation) {
  return is_trapped(operation, kTraced | kEmulateLandlockScope);
}

}  // namespace cordon::broker
