// A traced thread that is stopped at a trapped syscall. ptrace cannot inject an fd, so the broker makes the
// thread run syscalls that receive it. Those syscalls are subject to the thread's seccomp filter and Landlock
// rules, so tampering with them gains nothing.
#pragma once

#include <linux/seccomp.h>

#include <functional>
#include <optional>

#include "broker/transport/registers.h"
#include "broker/transport/syscall.h"

namespace cordon::broker {

class StoppedSyscall {
 public:
  // Returns the thread's next wait status, or nullopt if it has exited or called exec.
  using StopWaiter = std::function<std::optional<int>(pid_t)>;

  // `is_signalled` means that the filter skipped the syscall and raised SIGSYS. Otherwise the syscall has not
  // run yet.
  StoppedSyscall(pid_t thread, uint32_t architecture, int number, bool is_signalled,
                 StopWaiter wait_for_stop);

  seccomp_notif to_notification(uint64_t id) const;

  // See Syscall::inject_fd.
  ErrnoOr<int> inject_fd(const CallingThread& caller, const Fd& file, int fd_number, bool closes_on_exec);

  void resume_with_reply(const Reply& reply);

 private:
  ErrnoOr<int> run_syscall(long number, const Registers::Arguments& arguments);
  // Returns the number of the thread's new fd.
  ErrnoOr<int> transfer_fd(const CallingThread& caller, const Fd& file, uint64_t scratch_address,
                           bool closes_on_exec);
  bool run_to_next_stop();

  pid_t thread_;
  uint32_t architecture_;
  int number_;
  bool is_32_bit_;
  bool is_signalled_;
  bool is_entering_;  // The thread is stopped at syscall entry.
  bool is_terminated_ = false;
  bool must_stop_again_ = false;
  std::optional<uint64_t> saved_signal_mask_;
  Registers registers_;
  StopWaiter wait_for_stop_;
};

}  // namespace cordon::broker
