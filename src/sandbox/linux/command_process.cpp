#include "sandbox/linux/command_process.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>

#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/linux/cpu_affinity.h"
#include "base/linux/host_remedies.h"
#include "base/spawn.h"
#include "sandbox/linux/control_group.h"
#include "sandbox/linux/privileges.h"
#include "sandbox/linux/process_setup.h"
#include "sandbox/linux/seccomp_filter.h"
#include "sandbox/linux/zygote.h"
#include "sandbox/program.h"

namespace cordon {

namespace {

// A process that was forked while its parent's CPU affinity was narrowed has inherited the narrow mask.
void restore_cpu_affinity(const LaunchPlan& plan) {
  sched_setaffinity(0, sizeof plan.cpu_affinity, &plan.cpu_affinity);
}

// Without a PID namespace, nothing kills this process if init dies before it has reported to the supervisor.
bool receive_while_init_alive(const StartChannel::Peer& channel, const ChannelToInit& init) {
  std::array<pollfd, 2> poll_fds{{{channel.fd(), POLLIN, 0}, {init.fd(), 0, 0}}};
  return TEMP_FAILURE_RETRY(poll(poll_fds.data(), poll_fds.size(), -1)) > 0 && poll_fds[1].revents == 0 &&
         message::receive_expected<message::Ready>(channel);
}

// PTRACE_SEIZE requires a dumpable process. No untrusted code that could inspect this process is running yet.
void wait_for_tracer(const CommandSetupChannel& broker) {
  check_syscall(prctl(PR_SET_DUMPABLE, 1), "set PR_SET_DUMPABLE for tracing by the broker");
  // If the broker cannot trace, it reports the error, and init then kills this process.
  if (!broker.send(message::Ready{}) || !broker.receive()) {
    for (;;) pause();
  }
  make_non_dumpable();
}

void attach_tracer(pid_t pid, const CommandSetupChannel::Peer& channel) {
  constexpr long kOptions = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                            PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD |
                            PTRACE_O_EXITKILL;
  if (!message::receive_expected<message::Ready>(channel))
    fail("the command process exited before it could be traced");
  if (ptrace(PTRACE_SEIZE, pid, nullptr, kOptions) != 0) {
    if (errno != EPERM) fail_errno("trace the command");
    throw HostUnsupported("this host provides no seccomp listener and denies ptrace; " +
                          get_listener_remedy(read_host_info()));
  }
  channel.send(message::Ready{});
}

[[noreturn]] void confine_and_exec_command(const LaunchPlan& plan, const InheritedHandles& handles,
                                           const ChannelToInit& init, const CommandSetupChannel& broker) {
  const Command& command = plan.command;
  if (!command.shares_terminal) check_syscall(setsid(), "create a process session with setsid");
  if (command.control_group >= 0 && !join_control_group(command.control_group))
    fail_errno("join the cgroup that enforces the limits");

  drop_capabilities();
  if (plan.mode.uses_ptrace()) wait_for_tracer(broker);
  // Without Landlock, the kernel would write a core file regardless of the policy.
  if (const rlimit zero_limit{}; !plan.mode.has_landlock())
    check_syscall(setrlimit(RLIMIT_CORE, &zero_limit), "disable core dumps");
  const Fd listener = install_seccomp_filter(plan.mode);
  if (!plan.mode.has_namespaces() && !init.send(message::CommandStarted{getpid(), attach_fd(listener)}))
    fail("sandbox setup failed: cannot send the command's PID to init");
  if (!receive_while_init_alive(handles.start, init) || !init.receive())
    fail("sandbox setup failed: the supervisor or init exited before it was ready");
  if (!(plan.mode.uses_ptrace() ? broker.send(message::Ready{})
                                : broker.send(message::FilterInstalled{attach_fd(listener)})))
    fail("cannot send the seccomp listener to the broker");
  if (plan.mode.uses_ptrace()) require_trapped_opens();

  restore_cpu_affinity(plan);

  // The inherited working directory refers to a mount that init has since mounted over.
  const std::string& working_directory = plan.policy.settings.directories.working;
  check_syscall(chdir(working_directory.c_str()), "enter", working_directory);
  handles.rules.enforce();
  check_syscall(close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC), "close inherited descriptors");
  for (const int fd : command.passed_fds) check_syscall(fcntl(fd, F_SETFD, 0), "pass a descriptor");
  if (command.arguments.empty()) {
    close_fds_except({handles.start.fd(), handles.supervisor.fd()});
    run_zygote(handles.start);
  }
  if (command.ignores_sigchld) signal(SIGCHLD, SIG_IGN);
  sigprocmask(SIG_SETMASK, &command.signal_mask, nullptr);
  execute_program(command.arguments, plan.environment);
}

}  // namespace

StartedCommand start_command(const LaunchPlan& plan, const InheritedHandles& handles,
                             const ChannelToInit& init) {
  auto channel = CommandSetupChannel::Peer::make_pair();
  pid_t pid = 0;
  // CLONE_VM avoids copying memory that exec would discard. It is unusable for a session's zygote, which
  // never execs, and for a tracer, which must not block in vfork.
  const bool shares_memory = !plan.command.arguments.empty() && !plan.mode.uses_ptrace();
  const int flags =
      (plan.mode.has_namespaces() ? CLONE_PARENT : SIGCHLD) | (shares_memory ? CLONE_VM | CLONE_VFORK : 0);
  {
    // Keep the child on this CPU: the broker sleeps meanwhile, and init is busy on another CPU. At the
    // child's exec the broker wakes on another CPU, and finishes its setup there.
    const ScopedCpuAffinity affinity(getpid(), ScopedCpuAffinity::CpuSelection::current_cpu);
    pid = start_process(handles.supervisor, flags, [&] {
      shares_memory ? affinity.select_cpus(ScopedCpuAffinity::CpuSelection::other_cpus)
                    : channel.first.close();
      confine_and_exec_command(plan, handles, init, channel.second);
    });
  }
  channel.second.close();
  if (plan.mode.uses_ptrace()) attach_tracer(pid, channel.first);
  std::optional<message::FromCommandSetup> installed = channel.first.receive();
  if (!installed) fail("the command process exited during sandbox setup");
  restore_cpu_affinity(plan);
  return {pid,
          plan.mode.uses_ptrace() ? Fd() : std::get<message::FilterInstalled>(*installed).listener.take()};
}

}  // namespace cordon
