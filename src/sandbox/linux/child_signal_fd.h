// Makes an fd readable whenever a child process exits, stops or continues.
#pragma once

#include <sys/signalfd.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/signal_source.h"

namespace cordon {

// Leaves SIGCHLD blocked.
class ChildSignalFd {
 public:
  ChildSignalFd() {
    const sigset_t signals = make_signal_set({SIGCHLD});
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    fd_ = Fd(check_syscall(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "create a signalfd"));
  }

  int fd() const { return fd_.get(); }

  // Call when `fd` is readable.
  void clear() const {
    signalfd_siginfo ignored{};
    check_syscall(read(fd_.get(), &ignored, sizeof ignored), "read a signal");
  }

 private:
  Fd fd_;
};

}  // namespace cordon
