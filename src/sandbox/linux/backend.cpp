// The supervisor's side of a sandbox launch on Linux.
#include "sandbox/backend.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/broker_lock.h"
#include "base/linux/procfs.h"
#include "base/spawn.h"
#include "broker/explain_write.h"
#include "sandbox/linux/home_tree.h"
#include "sandbox/linux/host_support.h"
#include "sandbox/linux/inherited_handles.h"
#include "sandbox/linux/init.h"
#include "sandbox/linux/landlock_rules.h"
#include "sandbox/linux/namespace_helper.h"
#include "sandbox/linux/process_setup.h"

namespace cordon {
namespace {

// Stores the supervisor's end of each channel in `sandbox`.
InheritedHandles open_inherited_handles(const LaunchPlan& plan, SharedFlags& flags,
                                        LaunchedSandbox& sandbox) {
  auto [proxy_end, broker_end] = Channel::make_pair();
  sandbox.broker_channel = proxy_end.release();
  return {.supervisor = sandbox.init.open_channel(),
          .proxy = broker_end.release(),
          .start = sandbox.open_start_channel(),
          .rules = make_ruleset(plan),
          .host_root = plan.mode.has_namespaces()
                           ? Fd(check_syscall(open("/", O_PATH | O_CLOEXEC), "open", "/"))
                           : Fd(),
          .broker_lock = BrokerLock::open_file(plan.policy.settings.directories.state),
          .flags = flags};
}

// Returns init's PID. `helper` is null without namespaces.
pid_t fork_init(LaunchPlan& plan, InheritedHandles& handles, NamespaceHelper* helper) {
  const auto init_body = [&] {
    std::vector<int> kept_fds{handles.supervisor.fd(),   handles.proxy.get(),       handles.start.fd(),
                              handles.rules.fd(),        handles.host_root.get(),   plan.store_lock.get(),
                              handles.broker_lock.get(), plan.command.control_group};
    kept_fds.push_back(handles.mounts.generic.dev.get());
    kept_fds.push_back(handles.mounts.home_tree_channel.fd());
    for (const auto& [path, tree] : handles.mounts.generic.temp_overlays) kept_fds.push_back(tree.get());
    kept_fds.append_range(plan.command.passed_fds);
    close_fds_except(std::move(kept_fds));
    run_init(plan, handles);
  };
  return helper != nullptr ? helper->start_init(init_body)
                           : start_process(handles.supervisor, SIGCHLD, init_body);
}

void keep_session_state(LaunchPlan& plan, LaunchedSandbox& sandbox) {
  sandbox.variables = std::move(plan.variables);
  sandbox.git_excludes = std::move(plan.git_excludes);
}

std::unique_ptr<LaunchedSandbox> launch_sandbox(const Policy& policy, const Command& command,
                                                SharedFlags& flags, NamespaceHelper* helper,
                                                std::optional<LaunchPlan>& plan_storage) {
  auto sandbox = std::make_unique<LaunchedSandbox>(policy);  // Creates the temp directory.
  LaunchPlan& plan = plan_storage.emplace(make_launch_plan(policy, command, helper != nullptr));
  HelperMounts helper_mounts =
      helper != nullptr ? helper->take_mounts(make_home_tree_request(plan)) : HelperMounts();
  if (!plan.temp_layers.empty()) sandbox->temp_layers.emplace(plan.temp_layers);
  {
    // The supervisor must close its copies of the handles, or it would not see EOF if init dies.
    InheritedHandles handles = open_inherited_handles(plan, flags, *sandbox);
    handles.mounts = std::move(helper_mounts);
    sandbox->init.set_pid(fork_init(plan, handles, helper));
    allow_host_paths(plan, handles.rules);
  }
  if (helper != nullptr) std::ranges::move(helper->listeners, std::back_inserter(sandbox->listeners));
  if (command.arguments.empty()) keep_session_state(plan, *sandbox);
  sandbox->receive_process_info();
  return sandbox;
}

class LinuxBackend final : public SandboxBackend {
 public:
  LinuxBackend() {
    require_recent_kernel();
    try {
      namespace_helper_ = std::make_unique<NamespaceHelper>();
    } catch (const NamespacesUnavailable&) {
      namespace_helper_.reset();
    }
  }

  // A host may deny any step of the namespace setup. The command blocks until it receives `Ready`, so it has
  // not run when the launch is retried.
  std::unique_ptr<LaunchedSandbox> launch(const Policy& policy, const Command& command,
                                          SharedFlags& flags) override {
    try {
      if (namespace_helper_) {
        namespace_helper_->throw_if_failed();
        return launch_sandbox(policy, command, flags, namespace_helper_.get(), plan_);
      }
    } catch (const NamespacesUnavailable&) {
      namespace_helper_.reset();
      plan_.reset();  // Releases its lock on the store.
    }
    require_landlock();
    require_process_memory_access();
    return launch_sandbox(policy, command, flags, nullptr, plan_);
  }

  void finish_launch() override {
    if (namespace_helper_) namespace_helper_->wait_for_exit();
    namespace_helper_.reset();
    plan_.reset();
  }

  bool is_command_stopped(const LaunchedSandbox& sandbox) const override {
    const auto process =
        read_process_stat(sandbox.processes.get(), format_text("{}/stat", sandbox.command_pid));
    return process && (process->state == 'T' || process->state == 't');  // 't' is a ptrace stop.
  }

  // Once all sandboxed processes have exited, init only removes a non-empty temp directory and tears down its
  // namespaces. There is no need to wait for the latter.
  void shut_down(LaunchedSandbox& sandbox) override {
    if (sandbox.init.has_sandbox_ended() && sandbox.temp_directory.remove_if_empty()) {
      sandbox.init.detach();
    } else {
      sandbox.init.shut_down();
    }
  }

 private:
  std::unique_ptr<NamespaceHelper> namespace_helper_;  // Null if namespaces are unavailable.
  // Kept until the command runs: after the fork, freeing it copies each of its pages.
  std::optional<LaunchPlan> plan_;
};

}  // namespace

std::unique_ptr<SandboxBackend> create_sandbox_backend() {
  return std::make_unique<LinuxBackend>();
}

std::optional<AccessDecision> predict_backend_write_denial(const Policy& policy, const std::string& path) {
  return broker::predict_write_denial(policy, path);
}

}  // namespace cordon
