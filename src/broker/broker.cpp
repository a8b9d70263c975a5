#include "broker/broker.h"

#include <linux/audit.h>

#include "base/error.h"
#include "broker/dispatcher.h"
#include "broker/transport/interceptor.h"
#include "seccomp/compiled_filter.h"

namespace cordon::broker {
namespace {

Syscall decode_syscall(SyscallInterceptor& interceptor, const seccomp_notif& notification) {
  const TrappedSyscall& definition =
      kTrappedSyscalls.at(find_trapped_syscall_index(notification.data.arch, notification.data.nr));
  Syscall call{&interceptor,
               notification.id,
               definition.operation,
               {},
               (notification.data.arch & __AUDIT_ARCH_64BIT) == 0};
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Argument& source = definition.arguments.at(i);
    const uint64_t raw_value = source.index < 0 ? 0 : notification.data.args[source.index];
    call.arguments.at(i) = source.index < 0 ? source.constant
                           : call.is_32_bit ? static_cast<uint32_t>(raw_value)
                                            : raw_value;
  }
  return call;
}

}  // namespace

void run_broker(const LaunchDescription& launch, BrokerHandles handles, pid_t command_pid) {
  const auto interceptor = launch.mode.uses_ptrace() ? make_ptrace_interceptor()
                                                     : make_notify_interceptor(std::move(handles.listener));
  std::mutex mutex;  // Serializes this loop with the flush thread.
  SyscallDispatcher dispatcher(launch, handles, mutex);
  CallingThreadCache caller_cache(launch.is_session ? command_pid : 0);
  while (const std::optional<seccomp_notif> notification = interceptor->receive_syscall()) {
    const std::lock_guard lock(mutex);
    if (launch.is_session && handles.flags.was_idle.exchange(false)) dispatcher.on_command_started();
    Syscall call = decode_syscall(*interceptor, *notification);
    try {
      // If the calling thread dies and its TID is reused, the new owner is another sandbox process: the
      // broker starts its own threads only from this loop.
      call.caller = caller_cache.find_thread(static_cast<pid_t>(notification->pid));
      call.send_reply(call.caller ? dispatcher.handle_syscall(call) : Errno(ESRCH));
    } catch (const Error& error) {
      call.send_reply(Errno(error.error_number() != 0 ? error.error_number() : EACCES));
    } catch (const std::system_error&) {
      call.send_reply(Errno(EAGAIN));
    }
  }
  const std::lock_guard lock(mutex);
  dispatcher.flush_deferred_work();
  _exit(0);
}

}  // namespace cordon::broker
