// Makes cordon and the command behave as one process for any sender of signals, including a shell.
#pragma once

#include <csignal>

#include "base/fd.h"
#include "base/signal_source.h"
#include "sandbox/sandbox.h"

namespace cordon {

// Intercepts the forwarded signals for the lifetime of the object.
class JobControl {
 public:
  enum class Terminal { shared, not_shared };
  explicit JobControl(Terminal terminal);
  ~JobControl();
  JobControl(const JobControl&) = delete;
  JobControl& operator=(const JobControl&) = delete;

  // Returns a `Command` for `arguments` with the caller's original signal state.
  Command make_command(Strings arguments) const;

  int signal_fd() const { return signals_.fd(); }

  // Dequeues a pending signal. Returns its number if it must be forwarded, or 0 if the command has received
  // it too.
  int take_signal();

  // Stops this process with the stop signal in `status`, until it is continued or `event_fd` becomes
  // readable.
  void mirror_stop(int status, int event_fd) const;

  void reclaim_terminal() const;

  // Terminates this process with SIGINT if it has received one and the command's `fatal_signal` is SIGINT,
  // and otherwise returns. A shell aborts a script on Ctrl-C only if its child died of SIGINT.
  void mirror_interrupt(int fatal_signal);

 private:
  Fd terminal_;
  SignalSource signals_;
  struct sigaction saved_sigchld_action_{};
  bool was_in_foreground_ = false;  // This process group was the terminal's foreground group.
  bool was_interrupted_ = false;
};

}  // namespace cordon
