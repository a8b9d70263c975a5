#include "sandbox/linux/init/setup.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/linux/cpu_affinity.h"
#include "sandbox/linux/broker_process.h"
#include "sandbox/linux/init/mounts.h"
#include "sandbox/linux/privileges.h"
#include "sandbox/linux/process_setup.h"
#include "sandbox/linux/reaper.h"

namespace cordon {
namespace {

// Call before init forks, since every other process of the sandbox starts as a copy of init.
void protect_process_memory(const Policy& policy) {
  make_non_dumpable();
  erase_process_secrets(policy);
}

void start_broker(InitState& init, HelperMounts& helper_mounts) {
  InheritedHandles& handles = init.handles;
  auto channels = ChannelToInit::Peer::make_pair();
  init.broker = std::move(channels.first);
  const int cpu = get_current_cpu();
  const pid_t pid = start_process(handles.supervisor, SIGCHLD, [&] {
    migrate_from_cpu(cpu);
    init.broker.close();
    helper_mounts = {};
    run_broker_process(init.plan, handles, channels.second);
  });
  init.children.set_broker(pid);
  migrate_to_other_cpu(pid);
  handles.proxy.reset();
  // Init's later children are confined parsers, which must not be able to change the broker's flags.
  check_syscall(madvise(&handles.flags, sizeof handles.flags, MADV_DONTFORK), "set MADV_DONTFORK");
}

// Init must survive to kill the command, so it takes a name that a kill of all processes named cordon does
// not match.
void rename_init() {
  check_syscall(prctl(PR_SET_NAME, "sandbox-init"), "set the process name of init");
}

void receive_command_info(InitState& init) {
  auto started = message::receive_expected<message::CommandStarted>(init.broker);
  if (!started) fail("the command process exited during sandbox setup");
  init.children.set_command(std::move(*started));
}

void set_up_with_namespaces(InitState& init, HelperMounts& helper_mounts) {
  protect_process_memory(init.plan.policy);
  mount_new_procfs(init.plan);
  if (const auto& failure = helper_mounts.generic.failure) message::throw_failure(*failure);
  // No later step can throw `NamespacesUnavailable`, so the supervisor can finish its own setup concurrently.
  init.children.send_process_info();
  start_broker(init, helper_mounts);
  detach_from_caller();
  build_mounts(init.plan, init.handles.rules, helper_mounts, init.view);
}

void set_up_without_namespaces(InitState& init) {
  block_all_signals();  // With namespaces, init inherits this state from the process that forks it.
  drop_host_privileges();
  become_subreaper();
  protect_process_memory(init.plan.policy);
  start_broker(init, init.handles.mounts);
  detach_from_caller();
  rename_init();
  receive_command_info(init);
  init.children.send_process_info();
}

}  // namespace

void set_up_sandbox(InitState& init) {
  // The namespace helper exits when this closes: after `Ready`, so that it does not delay the command.
  HelperMounts helper_mounts = std::move(init.handles.mounts);
  init.plan.mode.has_namespaces() ? set_up_with_namespaces(init, helper_mounts)
                                  : set_up_without_namespaces(init);
  init.broker.send(message::Ready{});
  init.view.watch_mount_sources();
  check_syscall(chdir("/"), "enter", "/");
}

}  // namespace cordon
