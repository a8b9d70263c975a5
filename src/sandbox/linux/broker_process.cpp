#include "sandbox/linux/broker_process.h"

#include <linux/capability.h>

#include "broker/broker.h"
#include "broker/transport/syscall.h"
#include "sandbox/linux/command_process.h"
#include "sandbox/linux/landlock_rules.h"
#include "sandbox/linux/privileges.h"
#include "sandbox/linux/process_setup.h"
#include "sandbox/linux/reaper.h"

namespace cordon {
namespace {

// Returns the policy for paths as the broker resolves them.
Policy make_broker_policy(const LaunchPlan& plan) {
  Policy policy = plan.policy;
  policy.files.set_read_rules(plan.view.value().reads);
  if (plan.mode.has_namespaces()) policy.files.enter_private_mounts(plan.private_mounts, policy.host_paths);
  return policy;
}

broker::LaunchDescription describe_launch(const LaunchPlan& plan, const Policy& policy) {
  return {.policy = policy,
          .mode = plan.mode,
          .is_session = plan.command.arguments.empty(),
          .host_session_id = plan.caller_session_id,
          .terminal = plan.terminal,
          .writable_mounts = plan.writable_mounts,
          .devices = plan.devices,
          .cache_layers = plan.cache_layers,
          .interception_artifacts = plan.command.interception_artifacts,
          .undo_exemptions = plan.command.undo_exemptions};
}

}  // namespace

void run_broker_process(const LaunchPlan& plan, InheritedHandles& handles, const ChannelToInit& init) {
  const pid_t parent_pid = getppid();
  if (plan.mode.has_namespaces()) {
    // CAP_SYS_PTRACE suffices to read a calling thread's memory. CAP_SYS_CHROOT is for `ScopedHostRoot`.
    // Without other effective capabilities the broker obeys file modes and cannot unmount.
    drop_privileges(1U << CAP_SYS_PTRACE | 1U << CAP_SYS_CHROOT, 1U << CAP_DAC_READ_SEARCH);
  } else {
    become_subreaper();
    confine_broker(plan);
  }
  StartedCommand command = start_command(plan, handles, init);
  detach_from_caller();
  broker::init_interrupt_signal();
  if (!plan.mode.has_namespaces()) start_reaper_thread(command.pid, parent_pid, init);
  const Policy policy = make_broker_policy(plan);
  broker::run_broker(describe_launch(plan, policy),
                     {.supervisor = handles.supervisor,
                      .init = init,
                      .proxy = std::move(handles.proxy),
                      .listener = std::move(command.listener),
                      .lock_file = handles.broker_lock,
                      .host_root = handles.host_root,
                      .flags = handles.flags},
                     command.pid);
}

}  // namespace cordon
