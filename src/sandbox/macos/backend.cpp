// The supervisor's side of a sandbox launch on macOS.
#include "sandbox/backend.h"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/error.h"
#include "base/macos/sandbox_processes.h"
#include "base/macos/user_temp.h"
#include "base/paths.h"
#include "base/process_tree.h"
#include "base/spawn.h"
#include "base/system.h"
#include "git/excludes/excludes_file.h"
#include "net/listening_socket.h"
#include "policy/fs/protected_path_search.h"
#include "sandbox/interception_artifacts.h"
#include "sandbox/macos/monitor_process.h"
#include "sandbox/macos/seatbelt/profile.h"
#include "sandbox/package_caches.h"
#include "sandbox/preflight_checks.h"
#include "sandbox/proxy_variables.h"
#include "sandbox/resource_group.h"

namespace cordon {
namespace {

// Returns sockets in the order of `proxy_control::Listen`. Without a broker, the proxy rejects every
// connection to the transparent listener, and the DNS socket stays unbound.
std::vector<Fd> open_listeners() {
  std::vector<Fd> sockets;
  sockets.push_back(open_listening_socket(SOCK_STREAM, Address::loopback_v4(), 0));
  sockets.push_back(open_listening_socket(SOCK_STREAM, Address::loopback_v4(), 0));
  sockets.push_back(create_cloexec_socket(AF_INET, SOCK_DGRAM, Blocking::no));
  for (const Fd& socket : sockets) check_syscall(socket.get(), "open the proxy's port");
  return sockets;
}

uint16_t get_listener_port(const Fd& listener) {
  SocketAddress local_address;
  check_syscall(getsockname(listener.get(), local_address.get(), &local_address.size),
                "open the proxy's port");
  return local_address.port();
}

std::string find_caller_terminal() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (std::array<char, PATH_MAX> name{}; ttyname_r(stream, name.data(), name.size()) == 0)
      return name.data();
  }
  return "";
}

// The profile denies creating these directories, since a command could rename a prepared directory to that
// path.
void create_reflog_directories(const HostPaths& host_paths) {
  for (const std::string& directory : host_paths.get_git_directories())
    mkdir((directory + "/logs").c_str(), 0777);
}

Variables get_variable_overrides(const Policy& policy, const InterceptionArtifacts* artifacts,
                                 uint16_t proxy_port) {
  Variables variables =
      prepare_package_caches(policy, create_project_cache(policy.host_paths), nullptr).variables;
  std::ranges::move(make_proxy_variables(proxy_port, "localhost,127.0.0.1,::1"),
                    std::back_inserter(variables));
  variables.emplace_back("NODE_USE_ENV_PROXY", "1");
  if (artifacts == nullptr) return variables;
  if (!artifacts->files.empty())
    fail("{} cannot be masked, since macOS has no broker to serve it; mask a variable instead",
         artifacts->files[0].first);
  install_interception_artifacts(*artifacts, policy.host_paths, variables);
  return variables;
}

pid_t start_monitor(MonitorConfig config) {
  sigset_t all_signals;
  sigset_t previous_mask;
  sigfillset(&all_signals);
  sigprocmask(SIG_SETMASK, &all_signals, &previous_mask);
  const pid_t pid = fork();
  if (pid == 0) run_monitor(config);
  sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
  return check_syscall(pid, "start the sandbox");
}

seatbelt::LaunchParameters make_launch_parameters(const Policy& policy, const Fd& proxy_listener) {
  // The temp directory's name is random, so the tag is unique to this sandbox.
  return {"dev." + std::string(get_basename(policy.host_paths.temp)), get_listener_port(proxy_listener),
          find_caller_terminal(), get_private_directory(), find_protected_paths(policy)};
}

Fd create_program_file(const Policy& policy, const Command& command, const LaunchedSandbox& sandbox) {
  const Program program{
      command.arguments,
      build_command_environment(policy, get_process_environment(), sandbox.variables, sandbox.git_excludes),
      policy.settings.directories.working};
  return create_memory_file(program.encode());
}

class MacBackend final : public SandboxBackend {
 public:
  std::unique_ptr<LaunchedSandbox> launch(const Policy& policy, const Command& command,
                                          SharedFlags& /*flags*/) override {
    run_preflight_checks(policy);
    auto sandbox = std::make_unique<LaunchedSandbox>(policy);  // Creates the temp directory.
    sandbox->listeners = open_listeners();
    const seatbelt::LaunchParameters parameters = make_launch_parameters(policy, sandbox->listeners[0]);
    std::string profile = seatbelt::make_profile(policy, parameters);
    create_reflog_directories(policy.host_paths);
    sandbox->variables =
        get_variable_overrides(policy, command.interception_artifacts, parameters.proxy_port);
    sandbox->git_excludes = write_git_excludes(policy);
    sandbox->init.set_pid(start_monitor({policy, command, parameters.sandbox_tag, std::move(profile),
                                         create_program_file(policy, command, *sandbox),
                                         sandbox->init.open_channel(), sandbox->open_start_channel()}));
    sandbox->receive_process_info();
    return sandbox;
  }

  bool is_command_stopped(const LaunchedSandbox& sandbox) const override {
    return std::ranges::any_of(
        list_sandbox_processes(read_sandbox_marker(sandbox.processes.get())),
        [&](const ProcessInfo& member) { return member.pid == sandbox.command_pid && member.is_stopped; });
  }

  void shut_down(LaunchedSandbox& sandbox) override {
    sandbox.init.shut_down();
    try {
      // The monitor may have been killed.
      if (!sandbox.init.has_sandbox_ended()) ProcessTree(sandbox.processes, sandbox.root_pid).kill_all();
    } catch (const Error& error) {
      print_error(error.what());
    }
  }
};

}  // namespace

std::unique_ptr<SandboxBackend> create_sandbox_backend() {
  return std::make_unique<MacBackend>();
}

// Only the kernel evaluates a Seatbelt profile, so its approximations of the policy are not predicted.
std::optional<AccessDecision> predict_backend_write_denial(const Policy& /*policy*/,
                                                           const std::string& /*path*/) {
  return std::nullopt;
}

// macOS has nothing like cgroups, so the supervisor enforces limits by sampling.
std::unique_ptr<ResourceGroup> create_resource_group(uint64_t /*memory_limit*/, uint64_t /*task_limit*/) {
  return nullptr;
}

}  // namespace cordon
