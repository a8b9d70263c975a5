#include "sandbox/macos/monitor_process.h"

#include <sys/wait.h>

#include <array>
#include <cstring>

#include "base/files.h"
#include "base/format.h"
#include "base/installation.h"
#include "base/macos/sandbox_processes.h"
#include "base/poller.h"
#include "base/process_tree.h"
#include "base/spawn.h"
#include "protocol/sandbox.h"
#include "sandbox/macos/child_watcher.h"
#include "sandbox/macos/denial_log.h"

namespace cordon {
namespace {

// How long to wait for the system log after the command fails. A successful command is not delayed.
constexpr std::chrono::milliseconds kLogDrainTimeout{300};

// Returns a bitmask in which bit N is set if `set` contains signal N.
unsigned long to_signal_bits(const sigset_t& set) {
  unsigned long bits = 0;
  for (int signal_number = 1; signal_number < 32; ++signal_number)
    bits |= sigismember(&set, signal_number) == 1 ? 1UL << signal_number : 0;
  return bits;
}

// The environment is empty until cordon-inside sets it, since macOS would strip DYLD_* variables when it
// executes sandbox-exec.
[[noreturn]] void exec_sandbox(const MonitorConfig& config, const ChannelToMonitor& monitor) {
  const Command& command = config.command;
  if (!command.shares_terminal) setsid();
  std::array fds{config.start.fd(), monitor.fd(), config.program.get()};
  for (int& fd : fds) fd = fcntl(fd, F_DUPFD_CLOEXEC, kInsideFdEnd);
  for (int number = kStartChannel; const int fd : fds) {
    if (dup2(fd, number++) < 0) _exit(kSandboxErrorStatus);
  }
  const Strings arguments{get_system_program_path("sandbox-exec"),
                          "-p",
                          config.profile,
                          get_helper_path("cordon-inside"),
                          std::to_string(to_signal_bits(command.signal_mask)),
                          command.ignores_sigchld ? "ignore" : "default"};
  execve(arguments[0].c_str(), to_c_strings(arguments).data(), to_c_strings({}).data());
  monitor.send(message::Failure{message::Failure::Kind::host_unsupported,
                                format_text("cannot run {}: {}", arguments[0], strerror(errno))});
  _exit(kSandboxErrorStatus);
}

class MonitorProcess {
 public:
  explicit MonitorProcess(MonitorConfig& config)
      : config_(config), processes_(create_memory_file(config.sandbox_tag)) {}

  void set_up();
  void run_event_loop();
  void clean_up();

 private:
  void reap_command();
  bool handle_supervisor_message();
  void report_denials(std::chrono::milliseconds timeout = {});

  MonitorConfig& config_;
  Fd processes_;
  pid_t command_pid_ = -1;
  std::optional<DenialLog> log_;
  std::optional<int> command_status_;
};

void MonitorProcess::set_up() {
  for (const int fd : config_.command.passed_fds) {
    if (fd < kInsideFdEnd)
      fail("/dev/fd/{} cannot be passed on macOS; use a descriptor of {} or above", fd, int{kInsideFdEnd});
  }
  auto channels = ChannelToMonitor::Peer::make_pair();
  command_pid_ = check_syscall(fork(), "start the sandbox");
  if (command_pid_ == 0) exec_sandbox(config_, channels.second);
  channels.second.close();
  config_.start.close();

  // Leave the caller's process group, so that the monitor survives a kill of that group and can clean up.
  check_syscall(setsid(), "create a process session with setsid");
  // A reader of a stream sees EOF only after the last close.
  const Fd null_device(check_syscall(open("/dev/null", O_RDWR | O_CLOEXEC), "open", "/dev/null"));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null_device.get(), stream);
  log_.emplace(config_.policy, config_.sandbox_tag);

  const std::optional<message::ToMonitor> startup_message = channels.first.receive();
  if (!startup_message) fail("sandbox-exec did not start the sandbox; it cannot run inside another sandbox");
  if (const auto* failure = std::get_if<message::Failure>(&*startup_message))
    message::throw_failure(*failure);
  // Verifies that the profile is enforced, and that the membership check matches the command's processes and
  // no others.
  if (!is_sandbox_process(command_pid_, config_.sandbox_tag) ||
      is_sandbox_process(getpid(), config_.sandbox_tag))
    fail("macOS does not confirm that the sandbox is in force");
  if (!config_.supervisor.send(
          message::SandboxStarted{attach_fd(processes_), ProcessTree::kWholeSandbox, command_pid_}))
    fail("cannot send the command's PID: the supervisor has exited");
}

void MonitorProcess::reap_command() {
  for (int status = 0;
       !command_status_ && waitpid(command_pid_, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0;) {
    if (WIFEXITED(status) || WIFSIGNALED(status)) {
      command_status_ = status;
    } else {
      config_.supervisor.send(message::CommandStatus{status});
    }
  }
}

void MonitorProcess::report_denials(std::chrono::milliseconds timeout) {
  for (const Denial& denial : log_->take_denials(timeout)) config_.supervisor.send(denial);
}

bool MonitorProcess::handle_supervisor_message() {
  const auto handle_flush = [&](const message::FlushRequest&) {
    report_denials();
    return config_.supervisor.send(message::FlushReply{});
  };
  // Commands see the host's own files.
  const auto handle_refresh = [&](const message::RefreshRequest&) {
    return config_.supervisor.send(message::RefreshReply{});
  };
  const auto handle_signal = [&](const message::SignalRequest& request) {
    if (config_.command.shares_terminal || kill(-command_pid_, request.signal_number) != 0)
      kill(command_pid_, request.signal_number);
    return true;
  };
  const std::optional<message::ToSandbox> received = config_.supervisor.receive();
  return received && dispatch_message(*received, handle_flush, handle_refresh, handle_signal);
}

void MonitorProcess::run_event_loop() {
  const Wakeup& child_event = watch_children();
  for (; !command_status_; reap_command()) {
    bool has_supervisor = true;
    Poller poller;
    poller.watch_readable(config_.supervisor.fd(), [&] { has_supervisor = handle_supervisor_message(); });
    poller.watch_readable(log_->fd(), [&] { report_denials(); });
    poller.watch_readable(child_event.fd(), [&] { child_event.clear(); });
    poller.wait_and_dispatch();
    if (!has_supervisor) return;
  }
}

void MonitorProcess::clean_up() {
  if (command_pid_ > 0 && !command_status_) kill(command_pid_, SIGKILL);
  ProcessTree(processes_, ProcessTree::kWholeSandbox).kill_all();
  remove_tree(config_.policy.host_paths.temp);
  if (command_status_) report_denials(*command_status_ == 0 ? std::chrono::milliseconds() : kLogDrainTimeout);
  log_.reset();
  if (command_status_) config_.supervisor.send(message::SandboxEnded{*command_status_});
}

}  // namespace

void run_monitor(MonitorConfig& config) {
  std::vector<int> kept_fds = config.command.passed_fds;
  kept_fds.insert(kept_fds.end(), {config.supervisor.fd(), config.start.fd(), config.program.get()});
  close_fds_except(std::move(kept_fds));
  const bool is_cleaned_up = run_and_report_errors(config.supervisor, [&] {
    MonitorProcess monitor(config);
    run_and_report_errors(config.supervisor, [&] {
      monitor.set_up();
      monitor.run_event_loop();
    });
    monitor.clean_up();
  });
  _exit(is_cleaned_up ? 0 : kSandboxErrorStatus);
}

}  // namespace cordon
