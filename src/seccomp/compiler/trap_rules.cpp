#include "seccomp/compiler/trap_rules.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "seccomp/continue_rules.h"
#include "seccomp/trap_conditions.h"

namespace cordon {
namespace {

// A syscall is trapped if its arguments meet any one of the elements.
using Alternatives = std::vector<Conditions>;
const Alternatives kAnyArguments{Conditions()};

Alternatives match_open_flags(const broker::TrappedSyscall& call, unsigned variant) {
  const int flags_index = call.arguments[2].index;
  if (flags_index < 0) return kAnyArguments;
  if (has_variant_flags(variant, kTrapEveryOpen)) return {{match_bits(flags_index, O_PATH, 0)}};
  Alternatives alternatives;
  for (const int bit : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC})
    alternatives.push_back({match_bits(flags_index, O_PATH | bit, bit)});
  return alternatives;
}

// The broker always denies these syscalls, and reports the reason to the user.
Alternatives match_clone_flags(const broker::TrappedSyscall& call, unsigned variant) {
  Alternatives alternatives;
  if (!has_variant_flags(variant, kAllowUserNamespaces))
    alternatives.push_back({match_bits(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  if (has_variant_flags(variant, kTraced) && std::string_view(call.name) == "clone")
    alternatives.push_back({match_bits(0, CLONE_UNTRACED, CLONE_UNTRACED)});
  return alternatives;
}

// Argument indexes are those of the syscall, not of the operation.
Alternatives match_trapped_arguments(const broker::TrappedSyscall& call, unsigned variant) {
  using enum broker::Operation;
  switch (call.operation) {
    case open:
      return match_open_flags(call, variant);
    case check_access:
      return {{match_bits(call.arguments[3].index, W_OK, W_OK)}};
    case make_user_namespace:
      return match_clone_flags(call, variant);
    case socket_call:  // Trapped by the filter's prologue.
    case make_pair:    // Trapped by `restrict_unix_datagrams`.
      return {};
    case set_foreground:
      return {{match_int(1, TIOCSPGRP)}};
    case close_staged_file:
      return {{match_int(0, broker::kStagedFileFd)}};
    case set_limit:
      return {{match_nonzero(0), match_nonzero(2)}};
    case kill:
      return has_variant_flags(variant, kWithoutNamespaces) ? kAnyArguments : Alternatives{{match_int(0, 0)}};
    case set_scheduling:
      return {{match_nonzero(0)}};
    case set_priority:
      return {{match_int(0, get_task_selector(call.name)), match_nonzero(1)}};
    case set_process_group:
      return {{match_nonzero(1)}};
    case set_signal_owner:
      return {{match_int(1, F_SETOWN)}};
    default:
      return kAnyArguments;
  }
}

uint32_t get_trap_action(broker::Operation operation, unsigned variant) {
  if (!has_variant_flags(variant, kTraced)) return SCMP_ACT_NOTIFY;
  return broker::is_trapped_by_sigsys(operation) ? SCMP_ACT_TRAP : SCMP_ACT_TRACE(broker::kTrapMarker);
}

}  // namespace

void add_trap_rules(FilterBuilder& filter, unsigned variant) {
  for (const broker::TrappedSyscall& call : broker::kTrappedSyscalls) {
    if (!broker::is_trapped(call.operation, variant)) continue;
    for (const Conditions& conditions : match_trapped_arguments(call, variant))
      filter.add_rule(get_trap_action(call.operation, variant), call.name, conditions);
  }
}

void restrict_unix_datagrams(FilterBuilder& filter, unsigned variant) {
  constexpr broker::Operation kOperation = broker::Operation::make_pair;
  if (!broker::is_trapped(kOperation, variant)) return;
  constexpr uint64_t kTypeMask = 0xf;
  for (const int type : {SOCK_DGRAM, SOCK_RAW}) {
    const Conditions conditions{match_int(0, AF_UNIX), match_bits(1, kTypeMask, type)};
    filter.add_rule(get_trap_action(kOperation, variant), "socketpair", conditions);
    // Without namespaces, every `socket` syscall goes to the broker.
    if (!has_variant_flags(variant, kWithoutNamespaces)) filter.deny(EACCES, "socket", conditions);
  }
}

}  // namespace cordon
