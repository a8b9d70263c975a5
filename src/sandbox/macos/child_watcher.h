// Makes an fd readable whenever a child process exits, stops or continues.
#pragma once

#include <csignal>

#include "base/wakeup.h"

namespace cordon {

// Call once per process. Blocks all signals except SIGCHLD.
inline const Wakeup& watch_children() {
  static const Wakeup& child_event = *new Wakeup;
  signal(SIGCHLD, [](int) {
    const int error = errno;
    child_event.set();
    errno = error;
  });
  sigset_t other_signals;
  sigfillset(&other_signals);
  sigdelset(&other_signals, SIGCHLD);
  sigprocmask(SIG_SETMASK, &other_signals, nullptr);
  child_event.set();  // A child may have changed state already.
  return child_event;
}

}  // namespace cordon
