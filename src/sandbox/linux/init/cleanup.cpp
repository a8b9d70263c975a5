#include "sandbox/linux/init/cleanup.h"

#include <sys/mount.h>

#include "base/files.h"
#include "base/linux/host_root.h"
#include "sandbox/linux/init/broker_requests.h"

namespace cordon {
namespace {

void report_exit_and_wait_for_supervisor(const InitState& init) {
  const std::optional<int>& status = init.children.command_status();
  if (!status || !init.handles.supervisor.send(message::SandboxEnded{*status})) return;
  while (init.handles.supervisor.receive()) continue;
}

// The supervisor removes an empty temp directory faster, since it need not unmount it. Init removes a
// non-empty one: init can enter directories that the command made inaccessible, and it survives a kill of the
// supervisor.
void remove_temp_directory(const InitState& init) {
  const std::string& temp_directory = init.plan.policy.host_paths.temp;
  // Otherwise the directory is busy.
  if (init.plan.mode.has_namespaces()) umount2(temp_directory.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW);
  const ScopedHostRoot host_root(init.handles.host_root);
  remove_tree(temp_directory);
  if (!init.plan.temp_layers.empty()) remove_tree(init.plan.temp_layers);
}

}  // namespace

void clean_up_commands(InitState& init, const CommandIds& running) {
  // A request that fails, for example because init has no free fd for it, must not prevent sanitizing.
  std::optional<message::Failure> first_failure;
  for (bool is_pending = true; is_pending;) {
    auto failure = message::catch_failure([&] { is_pending = handle_pending_broker_request(init); });
    if (!first_failure) first_failure = std::move(failure);
  }
  init.placeholders.remove_finished(running);
  for (const Denial& denial : init.git_sanitizer.sanitize(running)) init.handles.supervisor.send(denial);
  init.view.report_commands(running);
  if (first_failure) message::throw_failure(*first_failure);
}

void clean_up_sandbox(InitState& init) {
  init.children.kill_all();
  init.handles.supervisor.send(message::CleanupStarted{});
  clean_up_commands(init, {});
  init.ipc_objects.remove_all();
  // The next launch can start before init has exited, and must find the store unused.
  init.plan.store_lock.reset();
  report_exit_and_wait_for_supervisor(init);
  remove_temp_directory(init);
}

}  // namespace cordon
