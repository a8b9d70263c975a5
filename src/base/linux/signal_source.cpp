#include "base/signal_source.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "base/error.h"

namespace cordon {
namespace {

void deliver_pending_signal(int signal_number) {
  const sigset_t set = make_signal_set({signal_number});
  sigset_t previous_mask;
  sigprocmask(SIG_UNBLOCK, &set, &previous_mask);
  sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
}

void discard_pending_signal(int signal_number) {
  const sigset_t set = make_signal_set({signal_number});
  const timespec zero_timeout{};
  sigtimedwait(&set, nullptr, &zero_timeout);
}

}  // namespace

SignalSource::SignalSource(sigset_t signals)
    : signals_(check_syscall(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "create a signalfd")) {
  sigaddset(&signals, SIGPIPE);
  sigprocmask(SIG_BLOCK, &signals, &original_mask_);
}

SignalSource::~SignalSource() {
  discard_pending_signal(SIGPIPE);
  while (read_signal()) continue;
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

std::optional<SignalSource::Signal> SignalSource::read_signal() const {
  using enum Signal::Sender;
  signalfd_siginfo signal{};
  if (read(signals_.get(), &signal, sizeof signal) != sizeof signal) return std::nullopt;
  const auto signal_number = static_cast<int>(signal.ssi_signo);
  if (signal.ssi_code == SI_KERNEL) return Signal{signal_number, terminal};
  if (signal_number == SIGCONT && signal.ssi_code == SI_SIGIO) return Signal{signal_number, wakeup};
  const bool is_from_self = signal.ssi_code == SI_USER && static_cast<pid_t>(signal.ssi_pid) == getpid();
  return Signal{signal_number, is_from_self ? this_process : process};
}

void SignalSource::inject_signal(int signal_number) {
  sigqueue(getpid(), signal_number, {});
}

void SignalSource::deliver_to_self(int signal_number) const {
  raise(signal_number);
  deliver_pending_signal(signal_number);
}

void SignalSource::stop_self(int signal_number, int wakeup_fd) const {
  // The stop signal stays pending while blocked, and SIGCONT discards it, so no SIGCONT can arrive too early.
  raise(signal_number);
  const int flags = fcntl(wakeup_fd, F_GETFL);
  fcntl(wakeup_fd, F_SETOWN, getpid());
  fcntl(wakeup_fd, F_SETSIG, SIGCONT);
  fcntl(wakeup_fd, F_SETFL, flags | O_ASYNC);
  pollfd poll_fd{wakeup_fd, POLLIN, 0};
  if (poll(&poll_fd, 1, 0) > 0) discard_pending_signal(signal_number);
  deliver_pending_signal(signal_number);
  fcntl(wakeup_fd, F_SETFL, flags);
}

}  // namespace cordon
