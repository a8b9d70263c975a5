#include "sandbox/linux/zygote.h"

#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/clone_stack.h"
#include "base/pipe.h"
#include "base/poller.h"
#include "sandbox/linux/child_signal_fd.h"
#include "sandbox/linux/control_group.h"
#include "sandbox/linux/reaper.h"
#include "sandbox/program.h"

namespace cordon {
namespace {

constexpr int kForkRetryMilliseconds = 20;

[[noreturn]] void exec_session_command(const Program& program, const message::SpawnRequest& request) {
  // Unshares the fd table without closing any fd. Docker denies unshare(2) regardless of the flags.
  bool is_ready = close_range(~0U, ~0U, CLOSE_RANGE_UNSHARE) == 0;
  for (const AttachedFd& group : request.control_groups)
    is_ready = is_ready && join_control_group(group.get());
  if (!is_ready || !install_command_fds(request) || chdir(program.working_directory.c_str()) != 0) {
    print_error(format_text("cannot start in {}: {}", program.working_directory, strerror(errno)));
    _exit(kSandboxErrorStatus);
  }
  umask(program.umask);
  const sigset_t empty_mask{};
  sigprocmask(SIG_SETMASK, &empty_mask, nullptr);
  execute_program(program.arguments, program.environment);
}

struct SpawnState {
  const StartChannel::Peer& request_channel;
  std::optional<message::SpawnRequest> request;
  ChannelToSubreaper::Peer channel;  // Closed unless a command has started.
};

void receive_and_exec_request(SpawnState& state) {
  const pid_t subreaper_pid = getppid();
  if (setsid() < 0) return;
  state.request = message::receive_expected<message::SpawnRequest>(state.request_channel);
  if (!state.request) return;
  state.channel = ChannelToSubreaper::Peer(state.request->channel.take());
  if (state.channel.send(message::SubreaperStarted{subreaper_pid})) {
    run_and_report_errors(state.channel, [&] {
      exec_session_command(
          Program::decode(read_all(state.request->program.get(), "the command", kMaxProgramSize)),
          *state.request);
    });
  }
  state.channel.close();
}

// The command's process is created before its request arrives, and shares the subreaper's memory and fd table
// until exec. The subreaper waits on a futex meanwhile, because vfork's uninterruptible sleep would count
// toward the load average.
pid_t start_session_command(SpawnState& state) {
  const auto trampoline = [](void* argument) {
    receive_and_exec_request(*static_cast<SpawnState*>(argument));
    return kSandboxErrorStatus;
  };
  const CloneStack stack;
  std::atomic<pid_t> is_sharing_memory = 1;
  const pid_t pid =
      check_syscall(clone(trampoline, stack.top(), CLONE_VM | CLONE_FILES | CLONE_CHILD_CLEARTID | SIGCHLD,
                          &state, nullptr, nullptr, &is_sharing_memory),
                    "start the command");
  while (is_sharing_memory != 0) syscall(SYS_futex, &is_sharing_memory, FUTEX_WAIT, 1, nullptr);
  return pid;
}

void reap_session_processes(pid_t command_pid, const ChannelToSubreaper::Peer& channel) {
  std::optional<int> command_status;
  pid_t pid = 0;
  for (int status = 0; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
    if (pid == command_pid) command_status = status;
  }
  if (command_status) channel.send(message::CommandEnded{*command_status, pid == 0});
}

// Returns when the supervisor closes `channel`.
void monitor_session_command(pid_t command_pid, const ChildSignalFd& child_signals,
                             const ChannelToSubreaper::Peer& channel) {
  for (bool is_open = true; is_open;) {
    Poller poller;
    poller.watch_readable(child_signals.fd(), [&] {
      child_signals.clear();
      reap_session_processes(command_pid, channel);
    });
    poller.watch_readable(channel.fd(), [&] {
      const std::optional<message::SignalRequest> request = channel.receive();
      is_open = request.has_value();
      if (request) kill(-command_pid, request->signal_number);
    });
    poller.wait_and_dispatch();
  }
}

void run_subreaper(const StartChannel::Peer& request_channel, Fd idle_pipe_writer) {
  signal(SIGCHLD, SIG_DFL);
  const ChildSignalFd child_signals;
  become_subreaper();
  SpawnState state{request_channel};
  const pid_t command_pid = start_session_command(state);
  state.request.reset();
  idle_pipe_writer.reset();
  if (state.channel.fd() >= 0)
    run_and_report_errors(state.channel,
                          [&] { monitor_session_command(command_pid, child_signals, state.channel); });
}

}  // namespace

void run_zygote(const StartChannel::Peer& request_channel) {
  sigset_t all_signals;
  sigfillset(&all_signals);
  sigprocmask(SIG_SETMASK, &all_signals, nullptr);
  signal(SIGCHLD, SIG_IGN);  // The kernel then reaps the subreapers.
  // The next subreaper is forked before its request arrives.
  for (pollfd hangup_poll{request_channel.fd(), 0, 0}; poll(&hangup_poll, 1, 0) == 0;) {
    Pipe idle_pipe;  // The subreaper closes this pipe when it has received a request, or by exiting.
    const pid_t pid = fork();
    if (pid == 0) {
      run_subreaper(request_channel, std::move(idle_pipe.writer));
      _exit(0);
    }
    idle_pipe.writer.reset();
    pollfd poll_fd{pid < 0 ? -1 : idle_pipe.reader.get(), POLLIN, 0};
    poll(&poll_fd, 1, pid < 0 ? kForkRetryMilliseconds : -1);
  }
  _exit(0);
}

}  // namespace cordon
