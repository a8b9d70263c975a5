// A signal handler writes each signal to a pipe, because kqueue does not report the sender.
#include "base/signal_source.h"

#include <poll.h>

#include <map>

#include "base/pipe.h"

namespace cordon {
namespace {

struct SignalRecord {
  int number;
  pid_t sender;
};

// A process has at most one `SignalSource` at a time.
Fd signal_pipe_writer;
std::map<int, struct sigaction> original_actions;

constexpr pid_t kNoSender = -1;

void write_signal_record(const SignalRecord& record) {
  const int error = errno;
  [[maybe_unused]] const ssize_t count = write(signal_pipe_writer.get(), &record, sizeof record);
  errno = error;
}

void record_signal(int number, siginfo_t* info, void* /*context*/) {
  write_signal_record({number, info->si_pid});
}

// For a terminal-generated signal, si_pid is the process that wrote the key to the terminal, which is outside
// this session.
bool is_from_terminal(const SignalRecord& record) {
  const sigset_t terminal_signals = make_signal_set({SIGINT, SIGQUIT, SIGTSTP, SIGWINCH});
  return record.sender == 0 ||
         (sigismember(&terminal_signals, record.number) == 1 && getsid(record.sender) != getsid(0));
}

}  // namespace

SignalSource::SignalSource(sigset_t signals) {
  Pipe pipe;
  signals_ = std::move(pipe.reader);
  signal_pipe_writer = std::move(pipe.writer);
  for (const int pipe_fd : {signals_.get(), signal_pipe_writer.get()}) fcntl(pipe_fd, F_SETFL, O_NONBLOCK);

  // With a handler for SIGTTIN or SIGTTOU, a terminal syscall from the background would restart forever.
  sigset_t blocked = make_signal_set({SIGPIPE});
  for (const int number : {SIGTTIN, SIGTTOU}) {
    if (sigismember(&signals, number) == 1) sigaddset(&blocked, number);
  }
  sigprocmask(SIG_BLOCK, &blocked, &original_mask_);
  struct sigaction handler_action{};
  handler_action.sa_sigaction = record_signal;
  handler_action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int number = 1; number < NSIG; ++number) {
    if (sigismember(&signals, number) != 1 && number != SIGPIPE) continue;
    sigaction(number, nullptr, &original_actions[number]);
    // The command must inherit the signals that the caller ignores as ignored.
    if (original_actions[number].sa_handler != SIG_IGN && sigismember(&blocked, number) != 1)
      sigaction(number, &handler_action, nullptr);
  }
}

SignalSource::~SignalSource() {
  for (const auto& [number, action] : std::exchange(original_actions, {})) {
    signal(number, SIG_IGN);  // Discards the signal if it is pending.
    sigaction(number, &action, nullptr);
  }
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
  signal_pipe_writer.reset();
}

std::optional<SignalSource::Signal> SignalSource::read_signal() const {
  using enum Signal::Sender;
  SignalRecord record{};
  if (read(signals_.get(), &record, sizeof record) != sizeof record) return std::nullopt;
  if (record.sender == getpid()) return Signal{record.number, this_process};
  return Signal{record.number, record.sender != kNoSender && is_from_terminal(record) ? terminal : process};
}

void SignalSource::inject_signal(int number) {
  signal_pipe_writer ? write_signal_record({number, kNoSender}) : static_cast<void>(raise(number));
}

void SignalSource::deliver_to_self(int number) const {
  struct sigaction saved_action{};
  sigaction(number, &original_actions.at(number), &saved_action);
  const sigset_t single_signal_set = make_signal_set({number});
  sigset_t previous_mask;
  raise(number);
  sigprocmask(SIG_UNBLOCK, &single_signal_set, &previous_mask);
  sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
  sigaction(number, &saved_action, nullptr);
}

// macOS cannot send SIGCONT when an fd becomes readable, so later data on `wakeup_fd` waits for `fg`.
void SignalSource::stop_self(int number, int wakeup_fd) const {
  pollfd poll_fd{wakeup_fd, POLLIN, 0};
  if (poll(&poll_fd, 1, 0) == 0) deliver_to_self(number);
}

}  // namespace cordon
