#include "supervisor/job_control.h"

#include <sys/wait.h>

#include "base/system.h"

namespace cordon {
namespace {

sigset_t get_forwarded_signals(bool has_terminal) {
  sigset_t forwarded =
      make_signal_set({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCONT});
  if (has_terminal) {
    for (const int signal_number : {SIGTSTP, SIGTTIN, SIGTTOU}) sigaddset(&forwarded, signal_number);
  }
  return forwarded;
}

}  // namespace

JobControl::JobControl(Terminal terminal)
    : terminal_(terminal == Terminal::shared ? open_controlling_terminal(O_RDONLY | O_NOCTTY | O_NONBLOCK)
                                             : Fd()),
      signals_(get_forwarded_signals(static_cast<bool>(terminal_))),
      was_in_foreground_(terminal_ && tcgetpgrp(terminal_.get()) == getpgrp()) {
  // While SIGCHLD is ignored, the kernel discards the exit status of children.
  const struct sigaction default_action{};
  sigaction(SIGCHLD, &default_action, &saved_sigchld_action_);
}

JobControl::~JobControl() {
  sigaction(SIGCHLD, &saved_sigchld_action_, nullptr);
}

Command JobControl::make_command(Strings arguments) const {
  return {std::move(arguments), static_cast<bool>(terminal_), signals_.original_mask(),
          saved_sigchld_action_.sa_handler == SIG_IGN};
}

int JobControl::take_signal() {
  using Sender = SignalSource::Signal::Sender;
  const std::optional<SignalSource::Signal> signal = signals_.read_signal();
  if (!signal) return 0;
  const auto [signal_number, sender] = *signal;
  was_interrupted_ |= signal_number == SIGINT;
  if (signal_number == SIGINT && sender == Sender::this_process) return 0;  // Ctrl-C at a prompt.
  if (signal_number == SIGCONT) was_in_foreground_ = terminal_ && tcgetpgrp(terminal_.get()) == getpgrp();
  // The terminal signals the whole process group, except that a hangup is sent only to the session leader.
  const bool is_to_leader = (signal_number == SIGHUP || signal_number == SIGCONT) && getsid(0) == getpid();
  const bool is_from_terminal = terminal_ && sender == Sender::terminal && !is_to_leader;
  return is_from_terminal || sender == Sender::wakeup ? 0 : signal_number;
}

void JobControl::mirror_stop(int status, int event_fd) const {
  if (terminal_) signals_.stop_self(WSTOPSIG(status) == SIGSTOP ? SIGTSTP : WSTOPSIG(status), event_fd);
}

void JobControl::reclaim_terminal() const {
  if (was_in_foreground_) tcsetpgrp(terminal_.get(), getpgrp());
}

void JobControl::mirror_interrupt(int fatal_signal) {
  // One of the command's process groups may have exited while it was the foreground group.
  const pid_t foreground = was_in_foreground_ ? tcgetpgrp(terminal_.get()) : 0;
  if (foreground > 0 && kill(-foreground, 0) != 0 && errno == ESRCH) reclaim_terminal();

  while (take_signal() != 0) continue;
  if (was_interrupted_ && fatal_signal == SIGINT) signals_.deliver_to_self(SIGINT);
}

}  // namespace cordon
