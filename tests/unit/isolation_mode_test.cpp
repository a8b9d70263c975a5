// Tests, as tables, what follows from an `IsolationMode`. filter_test.cpp checks the compiled filter against
// `is_trapped`.
#include "seccomp/isolation_mode.h"

#include <gtest/gtest.h>

#include <set>
#include <string>

#include "base/format.h"
#include "seccomp/continue_rules.h"
#include "seccomp/trap_conditions.h"

namespace cordon::broker {
namespace {

using OperationSet = std::set<Operation>;

OperationSet select_operations(const auto& predicate) {
  OperationSet operations;
  for (const TrappedSyscall& call : kTrappedSyscalls) {
    if (predicate(call.operation)) operations.insert(call.operation);
  }
  return operations;
}

OperationSet unite_operations(OperationSet first, OperationSet second) {
  first.merge(second);
  return first;
}

std::string describe_mode(const IsolationMode& mode) {
  return format_text("host mode {}, Landlock ABI {}, read restriction {}, user namespaces {}",
                     static_cast<int>(mode.host_mode), mode.landlock_abi,
                     static_cast<int>(mode.read_restriction), mode.requests_user_namespaces);
}

TEST(IsolationModes, EachSelectsItsFilterVariant) {
  const struct {
    IsolationMode mode;
    unsigned expected_variant;
  } rows[] = {
      {{HostMode::namespaces, 9}, 0},
      {{HostMode::namespaces, 9, ReadRestriction::allowlist}, 0},
      {{HostMode::namespaces, 9, ReadRestriction::broker}, kTrapEveryOpen},
      {{HostMode::namespaces, 9, ReadRestriction::none, true}, kAllowUserNamespaces},
      {{HostMode::namespaces, 8}, kEmulateLandlockScope},
      {{HostMode::namespaces, 0, ReadRestriction::allowlist}, kEmulateLandlockScope | kTrapEveryOpen},
      {{HostMode::ptrace, 9}, kTraced},
      {{HostMode::ptrace, 1}, kTraced | kEmulateLandlockScope},
      {{HostMode::ptrace, 0}, kTraced | kEmulateLandlockScope | kTrapEveryOpen},
      {{HostMode::landlock, 9, ReadRestriction::allowlist, true}, kWithoutNamespaces},
      {{HostMode::landlock, 6}, kWithoutNamespaces},
      {{HostMode::landlock, 5}, kWithoutSignalScope},
  };
  for (const auto& [mode, expected_variant] : rows) {
    EXPECT_EQ(get_filter_variant(mode), expected_variant) << describe_mode(mode);
    EXPECT_EQ(mode.traps_all_opens(), has_variant_flags(expected_variant, kTrapEveryOpen))
        << describe_mode(mode);
    EXPECT_FALSE(get_compiled_filter(expected_variant).empty()) << describe_mode(mode);
  }
}

TEST(IsolationModes, EachTrapsWhatItsKernelCannotRestrict) {
  using enum Operation;
  const OperationSet in_every_mode{
      open, open_how, make_directory,    make_node,      make_symlink, remove,        rename,
      link, truncate, set_mode,          set_owner,      set_times,    set_attribute, remove_attribute,
      bind, connect,  close_staged_file, set_foreground, set_limit,    check_access};
  const OperationSet without_namespaces{
      make_user_namespace, make_pair,         make_socket, listen,  get_socket_name, set_scheduling,
      set_priority,        set_process_group, get_ipc,     use_ipc, control_ipc};
  const struct {
    IsolationMode mode;
    OperationSet expected_additions;
  } rows[] = {
      {{HostMode::namespaces, 9, ReadRestriction::none, true}, {socket_call}},
      {{HostMode::namespaces, 9}, {socket_call, make_user_namespace}},
      {{HostMode::namespaces, 8}, {socket_call, make_user_namespace, make_pair, kill}},
      {{HostMode::ptrace, 9, ReadRestriction::none, true}, {make_user_namespace, debug}},
      {{HostMode::ptrace, 0}, {make_user_namespace, debug, make_pair, kill}},
      {{HostMode::landlock, 6}, without_namespaces},
      {{HostMode::landlock, 5}, unite_operations(without_namespaces, {kill, signal_task, set_signal_owner})},
  };
  for (const auto& row : rows) {
    const unsigned variant = get_filter_variant(row.mode);
    const OperationSet trapped =
        select_operations([&](Operation operation) { return is_trapped(operation, variant); });
    EXPECT_EQ(trapped, unite_operations(in_every_mode, row.expected_additions)) << describe_mode(row.mode);
  }
  EXPECT_EQ(select_operations(is_trapped_in_ptrace_mode),
            unite_operations(in_every_mode, {make_user_namespace, debug, make_pair, kill}));
}

TEST(IsolationModes, OnlyTheListedTrappedOperationsCanContinue) {
  using enum Operation;
  const OperationSet in_every_mode{check_access, close_staged_file, set_foreground, set_limit};
  const struct {
    IsolationMode mode;
    OperationSet expected_additions;
  } rows[] = {
      {{HostMode::namespaces, 9}, {open, open_how, bind, connect, socket_call}},
      {{HostMode::namespaces, 9, ReadRestriction::broker}, {open, bind, connect, socket_call}},
      {{HostMode::namespaces, 8}, {open, open_how, bind, socket_call, kill}},
      {{HostMode::namespaces, 2}, {open, bind, socket_call, kill}},
      {{HostMode::namespaces, 0}, {kill}},
      {{HostMode::ptrace, 9}, {open, open_how}},
      {{HostMode::ptrace, 0}, {kill}},
      {{HostMode::landlock, 9},
       {open, make_socket, get_socket_name, set_scheduling, set_priority, set_process_group, use_ipc,
        control_ipc}},
      {{HostMode::landlock, 2},
       {open, make_socket, get_socket_name, set_scheduling, set_priority, set_process_group, use_ipc,
        control_ipc, kill, signal_task, set_signal_owner}},
  };
  for (const auto& row : rows) {
    const OperationSet continuable = select_operations([&](Operation operation) {
      return is_trapped(operation, get_filter_variant(row.mode)) && can_continue(row.mode, operation);
    });
    EXPECT_EQ(continuable, unite_operations(in_every_mode, row.expected_additions))
        << describe_mode(row.mode);
  }
}

TEST(IsolationModes, AnOpenContinuesOnlyIfLandlockEnforcesEveryAccessInItsFlags) {
  const std::optional<uint64_t> flag_columns[] = {O_RDONLY,         O_RDONLY | O_TRUNC, O_ACCMODE | O_TRUNC,
                                                  O_RDWR | O_TRUNC, O_WRONLY | O_TRUNC, std::nullopt};
  const struct {
    IsolationMode mode;
    std::string_view expected_columns;  // 'y' if the open can continue.
  } rows[] = {
      {{HostMode::namespaces, 3}, "yyyyyy"},
      {{HostMode::namespaces, 3, ReadRestriction::allowlist}, "yyyyyy"},
      {{HostMode::namespaces, 3, ReadRestriction::broker}, "----y-"},
      {{HostMode::namespaces, 2}, "y--yy-"},
      {{HostMode::namespaces, 0}, "------"},
      {{HostMode::ptrace, 3}, "yyyyyy"},
      {{HostMode::ptrace, 1}, "y--yy-"},
      {{HostMode::ptrace, 0}, "------"},
      {{HostMode::landlock, 9, ReadRestriction::allowlist}, "----y-"},
  };
  for (const auto& [mode, expected_columns] : rows) {
    std::string columns;
    for (const auto& flags : flag_columns) columns += can_continue_open(mode, flags) ? 'y' : '-';
    EXPECT_EQ(columns, expected_columns) << describe_mode(mode);
  }
}

}  // namespace
}  // namespace cordon::broker
