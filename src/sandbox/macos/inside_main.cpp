// cordon-inside MASK CHILDREN: the first program in a macOS sandbox. It executes the command, or forks the
// commands of a session, which share one sandbox so that they can signal each other.
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstring>

#include "base/files.h"
#include "base/format.h"
#include "base/poller.h"
#include "protocol/zygote.h"
#include "sandbox/macos/child_watcher.h"
#include "sandbox/macos/monitor_process.h"
#include "sandbox/program.h"

namespace cordon {
namespace {

Program read_program(const Fd& file) {
  return Program::decode(read_all(file.get(), "the command", kMaxProgramSize));
}

[[noreturn]] void exec_program(const Program& program, unsigned long blocked_signal_bits) {
  if (chdir(program.working_directory.c_str()) != 0) {
    print_error(format_text("cannot start in {}: {}", program.working_directory, strerror(errno)));
    _exit(kSandboxErrorStatus);
  }
  sigset_t mask;
  sigemptyset(&mask);
  for (int signal_number = 1; signal_number < 32; ++signal_number) {
    if ((blocked_signal_bits & (1UL << signal_number)) != 0) sigaddset(&mask, signal_number);
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execute_program(program.arguments, program.environment);
}

pid_t fork_command(message::SpawnRequest request) {
  const Program program = read_program(request.program.take());
  const pid_t pid = check_syscall(fork(), "start the command");
  setpgid(pid, pid);  // In both parent and child, so that the group exists before any signal is sent.
  if (pid > 0) return pid;
  if (!install_command_fds(request)) _exit(kSandboxErrorStatus);
  umask(program.umask);
  exec_program(program, 0);
}

// Returns when the supervisor closes `channel`.
void monitor_session_command(pid_t command_pid, const ChannelToSubreaper::Peer& channel) {
  const Wakeup& child_event = watch_children();
  for (bool is_open = true; is_open;) {
    Poller poller;
    poller.watch_readable(child_event.fd(), [&] {
      child_event.clear();
      if (int status = 0; waitpid(command_pid, &status, WNOHANG) > 0)
        channel.send(message::CommandEnded{status, false});
    });
    poller.watch_readable(channel.fd(), [&] {
      const std::optional<message::SignalRequest> request = channel.receive();
      is_open = request.has_value();
      if (request) kill(-command_pid, request->signal_number);
    });
    poller.wait_and_dispatch();
  }
}

// The command's orphans are identified by this process's
// session ID.
void run_subreaper(message::SpawnRequest spawn) {
  const ChannelToSubreaper::Peer channel(spawn.channel.take());
  run_and_report_errors(channel, [&] {
    check_syscall(setsid(), "start a process session");
    if (!channel.send(message::SubreaperStarted{getpid()})) return;
    signal(SIGCHLD, SIG_DFL);
    const pid_t command_pid = fork_command(std::move(spawn));
    monitor_session_command(command_pid, channel);
  });
}

void serve_session(StartChannel::Peer& request_channel) {
  signal(SIGCHLD, SIG_IGN);  // The kernel then reaps the subreapers.
  while (auto request = message::receive_expected<message::SpawnRequest>(request_channel)) {
    const pid_t pid = fork();
    if (pid < 0)
      ChannelToSubreaper::Peer(request->channel.take())
          .send(message::Failure{message::Failure::Kind::error, "cannot start a process"});
    if (pid != 0) continue;
    request_channel.close();
    run_subreaper(std::move(*request));
    _exit(0);
  }
}

void run_inside(const Strings& arguments) {
  StartChannel::Peer request_channel{Fd(kStartChannel)};
  if (arguments.size() != 3 || !ChannelToMonitor(Fd(kMonitorChannel)).send(message::Ready{}))
    fail("this program is started by cordon, not by hand");
  const Program program = read_program(Fd(kProgramFile));
  if (!message::receive_expected<message::Ready>(request_channel)) return;
  if (program.arguments.empty()) return serve_session(request_channel);
  request_channel.close();
  if (arguments[2] == "ignore") signal(SIGCHLD, SIG_IGN);
  exec_program(program, parse_number(arguments[1]).value());
}

}  // namespace
}  // namespace cordon

int main(int /*count*/, char** arguments) {
  try {
    cordon::run_inside(cordon::from_c_strings(arguments));
  } catch (const std::exception& error) {
    cordon::print_error(error.what());
  }
  return cordon::kSandboxErrorStatus;
}
