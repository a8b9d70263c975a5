#include "broker/emulation/signal_syscalls.h"

#include <algorithm>
#include <climits>
#include <csignal>

#include "broker/transport/process_ancestry.h"

namespace cordon::broker {
namespace {

// A process can join only groups in its own session, and every session of a sandbox process, except the
// session that cordon was started in, was created inside the sandbox.
bool is_sandbox_process_group(pid_t group, const LaunchDescription& launch) {
  const pid_t session = getpgid(group) == group ? getsid(group) : -1;
  return session > 0 && session != launch.host_session_id && is_sandbox_descendant(group);
}

Reply allow_if_sandbox_task(const Syscall& call, pid_t tid) {
  const bool is_self = tid == call.caller->thread() || tid == call.caller->process();
  if (is_self || is_sandbox_descendant(tid)) return Reply::proceed();
  return Errno(tid > 0 && getpgid(tid) >= 0 ? EPERM : ESRCH);
}

}  // namespace

Reply handle_task_syscall(const Syscall& call) {
  return call.get_int_argument(0) == 0 ? Reply::proceed()
                                       : allow_if_sandbox_task(call, call.get_int_argument(0));
}

Reply handle_setpgid(const Syscall& call) {
  const pid_t group = call.get_int_argument(1);
  const auto is_member = [&](pid_t pid) { return getpgid(pid) == group; };
  const bool is_sandbox_group =
      group <= 0 || is_sandbox_descendant(group) || std::ranges::any_of(list_sandbox_processes(), is_member);
  return is_sandbox_group ? Reply::proceed() : Errno(EPERM);
}

Reply handle_kill(const Syscall& call, const LaunchDescription& launch) {
  const pid_t target = call.get_int_argument(0);
  const int signal_number = call.get_int_argument(1);
  if (target > 0) return allow_if_sandbox_task(call, target);
  if (signal_number < 0 || signal_number >= NSIG) return Errno(EINVAL);
  if (target == INT_MIN) return Errno(ESRCH);
  const bool is_broadcast = target == -1;
  const pid_t group = target == 0 ? getpgid(call.caller->thread()) : -target;
  // The broker sends the signal itself, since the calling thread's process group could change before the
  // kernel reads it again.
  if (!is_broadcast && is_sandbox_process_group(group, launch))
    return to_errno_or(killpg(group, signal_number));
  ErrnoOr<void> result = Errno(ESRCH);
  for (const pid_t pid : list_sandbox_processes()) {
    if ((is_broadcast ? pid != call.caller->process() : getpgid(pid) == group) &&
        kill(pid, signal_number) == 0)
      result = {};
  }
  return result;
}

Reply handle_set_signal_owner(const Syscall& call, const LaunchDescription& launch) {
  const pid_t owner = call.get_int_argument(0);
  if (owner >= 0) return handle_task_syscall(call);
  return owner != INT_MIN && is_sandbox_process_group(-owner, launch) ? Reply::proceed() : Errno(EPERM);
}

}  // namespace cordon::broker
