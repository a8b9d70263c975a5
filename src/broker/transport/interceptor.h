// The transport that delivers trapped syscalls to the broker, and its replies to the calling threads.
#pragma once

#include <linux/seccomp.h>

#include <memory>
#include <optional>

#include "broker/transport/syscall.h"

namespace cordon::broker {

class SyscallInterceptor {
 public:
  virtual ~SyscallInterceptor() = default;

  // Only the broker's main thread may call these two methods. `receive_syscall` returns nullopt once no
  // process is left.
  virtual std::optional<seccomp_notif> receive_syscall() = 0;
  virtual ErrnoOr<int> inject_fd(const Syscall& call, const Fd& file, int fd_number, bool closes_on_exec) = 0;

  virtual bool is_waiting(const Syscall& call) = 0;
  virtual void send_reply(const Syscall& call, Reply reply) = 0;

 protected:
  // If `reply` has a file, injects it into the calling thread and stores the fd number in `reply.result`.
  void inject_reply_fd(const Syscall& call, Reply& reply);
};

// Uses seccomp user notifications.
std::unique_ptr<SyscallInterceptor> make_notify_interceptor(Fd listener);

// Uses ptrace, for hosts where no seccomp listener is available. The current thread must have attached to the
// command with PTRACE_SEIZE.
std::unique_ptr<SyscallInterceptor> make_ptrace_interceptor();

}  // namespace cordon::broker
