#include "sandbox/linux/namespace_helper.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/linux/clone_stack.h"
#include "base/linux/cpu_affinity.h"
#include "base/linux/user_namespace.h"
#include "sandbox/linux/home_tree.h"
#include "sandbox/linux/host_support.h"
#include "sandbox/linux/network_setup.h"
#include "sandbox/linux/process_setup.h"

namespace cordon {
namespace {

constexpr std::string_view kCreateNamespacesAction = "create the sandbox's namespaces";

void create_and_send_namespaces(const namespace_helper::ChannelToHelper::Peer& supervisor,
                                UserIdentity caller) {
  std::array<Fd, 3> sockets;
  if (unshare(CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWIPC) != 0 || !set_up_network(sockets))
    fail_namespace_step(kCreateNamespacesAction);
  if (!write_id_maps(caller)) fail_namespace_step("write the sandbox's UID and GID maps");
  namespace_helper::NamespacesCreated result;
  for (const char* path :
       {"/proc/self/ns/user", "/proc/self/ns/net", "/proc/self/ns/mnt", "/proc/self/ns/ipc"}) {
    Fd file(open(path, O_RDONLY | O_CLOEXEC));
    if (!file) fail_namespace_step(kCreateNamespacesAction);
    result.namespaces.push_back(AttachedFd::adopt(std::move(file)));
  }
  const GenericMounts mounts = build_generic_mounts();
  for (const Fd& proxy_socket : sockets) result.proxy_sockets.push_back(attach_fd(proxy_socket));
  if (mounts.dev) result.dev = attach_fd(mounts.dev);
  for (const auto& [path, tree] : mounts.temp_overlays)
    result.temp_overlays.emplace_back(path, attach_fd(tree));
  result.mount_failure = mounts.failure;
  supervisor.send(std::move(result));
}

// Runs in a new user namespace. It is noexcept, so that no exception unwinds its copy of the supervisor's
// stack.
[[noreturn]] void run_namespace_helper(const namespace_helper::ChannelToHelper::Peer& supervisor,
                                       UserIdentity caller) noexcept {
  block_all_signals();
  run_and_report_errors(supervisor, [&] {
    create_and_send_namespaces(supervisor, caller);
    while (const auto request = message::receive_expected<namespace_helper::HomeTreeRequest>(supervisor))
      supervisor.send(build_home_tree(*request));
  });
  _exit(0);
}

struct InitRequest {
  const std::vector<Fd>& namespaces;
  const ScopedCpuAffinity& supervisor_affinity;
  const std::function<void()>& body;
  long result = -ESRCH;  // Init's PID, or a negated errno.
};

// Only a member of the user namespace can create a PID namespace in it, and the supervisor must stay
// outside. This function therefore runs in an intermediate process. That process uses the supervisor's memory
// and errno, but only while CLONE_VFORK keeps the supervisor suspended.
int join_namespaces_and_clone_init(void* argument) noexcept {
  InitRequest& request = *static_cast<InitRequest*>(argument);
  block_all_signals();
  const bool has_joined =
      std::ranges::all_of(request.namespaces, [](const Fd& file) { return setns(file.get(), 0) == 0; });
  const long pid =
      has_joined ? syscall(SYS_clone, CLONE_PARENT | CLONE_NEWPID, nullptr, nullptr, nullptr, nullptr) : -1;
  if (pid == 0) {
    request.supervisor_affinity.restore_mask(0);
    request.body();
    _exit(kSandboxErrorStatus);
  }
  request.result = pid < 0 ? -errno : pid;
  request.supervisor_affinity.select_cpus(ScopedCpuAffinity::CpuSelection::other_cpus);
  return 0;
}

}  // namespace

NamespaceHelper::NamespaceHelper() {
  auto [helper, supervisor] = namespace_helper::ChannelToHelper::make_pair();
  channel_ = std::move(helper);
  const UserIdentity caller{geteuid(), getegid()};
  const int supervisor_cpu = get_current_cpu();
  // Without an exit signal the kernel never reaps the helper, even if SIGCHLD is ignored, so the destructor
  // cannot kill a reused PID.
  helper_pid_ = static_cast<pid_t>(syscall(SYS_clone, CLONE_NEWUSER, nullptr, nullptr, nullptr, nullptr));
  if (helper_pid_ < 0) fail_namespace_step("create a user namespace");
  if (helper_pid_ == 0) {
    migrate_from_cpu(supervisor_cpu);
    channel_.close();
    run_namespace_helper(supervisor, caller);
  }
  migrate_to_other_cpu(helper_pid_);
}

NamespaceHelper::~NamespaceHelper() {
  if (helper_pid_ > 0) kill(helper_pid_, SIGKILL);
  wait_for_exit();
}

void NamespaceHelper::wait_for_exit() {
  for (const pid_t pid : {std::exchange(helper_pid_, 0), std::exchange(intermediate_pid_, 0)}) {
    if (pid > 0) TEMP_FAILURE_RETRY(waitpid(pid, nullptr, __WALL));
  }
}

void NamespaceHelper::receive_namespaces() {
  if (!namespaces_.empty()) return;
  std::optional<namespace_helper::Result> result = channel_.receive();
  if (!result) fail("cannot {}: the namespace helper exited without a result", kCreateNamespacesAction);
  dispatch_message(
      *result,
      [&](namespace_helper::NamespacesCreated& created) {
        for (AttachedFd& file : created.namespaces) namespaces_.push_back(file.take());
        for (AttachedFd& proxy_socket : created.proxy_sockets) listeners.push_back(proxy_socket.take());
        if (created.dev) mounts_.dev = created.dev->take();
        for (auto& [path, tree] : created.temp_overlays) mounts_.temp_overlays.emplace(path, tree.take());
        mounts_.failure = std::move(created.mount_failure);
      },
      [&](const namespace_helper::HomeTree&) { message::fail_out_of_sequence(result->index()); },
      [](const message::Failure& failure) { message::throw_failure(failure); });
}

void NamespaceHelper::throw_if_failed() {
  if (channel_.is_ready()) receive_namespaces();
}

HelperMounts NamespaceHelper::take_mounts(std::optional<namespace_helper::HomeTreeRequest> request) {
  receive_namespaces();
  // After a failure the helper may still be in the sandbox's own mount namespace.
  if (mounts_.failure || !request || !channel_.send(std::move(*request))) channel_.close();
  return {std::move(mounts_), std::move(channel_)};
}

pid_t NamespaceHelper::start_init(const std::function<void()>& body) {
  receive_namespaces();
  // Init stays on this CPU, whose caches hold the plan, and the supervisor moves to another.
  const ScopedCpuAffinity affinity(getpid(), ScopedCpuAffinity::CpuSelection::current_cpu);
  InitRequest request{namespaces_, affinity, body};
  // With CLONE_PARENT, init takes its exit signal from the intermediate process.
  intermediate_pid_ = clone(join_namespaces_and_clone_init, CloneStack().top(),
                            CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &request);
  check_syscall(intermediate_pid_, "start the process that forks init");
  if (request.result < 0) {
    errno = static_cast<int>(-request.result);
    fail_namespace_step(kCreateNamespacesAction);
  }
  return static_cast<pid_t>(request.result);
}

}  // namespace cordon
