#include "broker/transport/interceptor.h"

#include "base/linux/cpu_affinity.h"

namespace cordon::broker {

void SyscallInterceptor::inject_reply_fd(const Syscall& call, Reply& reply) {
  if (!reply.file) return;
  // The calling thread wakes to install the fd and the broker then wakes to reply, and neither wakeup is
  // synchronous. Without pinning, each would migrate to an idle CPU, which costs several times as much as the
  // syscall. The calling thread's affinity is restored while it is still in the syscall.
  const ScopedCpuAffinity broker_affinity(0, ScopedCpuAffinity::CpuSelection::current_cpu);
  const ScopedCpuAffinity caller_affinity(call.caller->thread(),
                                          ScopedCpuAffinity::CpuSelection::current_cpu);
  ErrnoOr<int> fd_number = inject_fd(call, reply.file, reply.preferred_fd, reply.closes_on_exec);
  if (!fd_number && reply.preferred_fd >= 0)
    fd_number = inject_fd(call, reply.file, -1, reply.closes_on_exec);
  reply.result = fd_number;
  // Close before the calling thread resumes, or executing a program that it has just written would fail with
  // ETXTBSY.
  reply.file.reset();
}

}  // namespace cordon::broker
