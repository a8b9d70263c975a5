#include "sandbox/linux/process_setup.h"

#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>

#include "base/error.h"
#include "base/linux/clone_stack.h"
#include "base/spawn.h"

namespace cordon {

pid_t start_process(const ChannelToSupervisor& supervisor, int flags, const std::function<void()>& body) {
  std::function<int()> child_main = [&] {
    return run_and_report_errors(supervisor, body) ? 0 : kSandboxErrorStatus;
  };
  if ((flags & CLONE_VM) == 0) {
    const long pid =
        check_syscall(syscall(SYS_clone, flags, nullptr, nullptr, nullptr, nullptr), "start a process");
    if (pid == 0) _exit(child_main());
    return static_cast<pid_t>(pid);
  }
  const auto trampoline = [](void* argument) { return (*static_cast<std::function<int()>*>(argument))(); };
  return check_syscall(clone(trampoline, CloneStack().top(), flags, &child_main), "start a process");
}

void block_all_signals() {
  sigset_t all_signals;
  sigfillset(&all_signals);
  sigprocmask(SIG_SETMASK, &all_signals, nullptr);
  signal(SIGCHLD, SIG_DFL);
}

void detach_from_caller() {
  // Leave the caller's process group, so that init survives a kill of that group and can clean up.
  check_syscall(setsid(), "create a process session with setsid");
  umask(0);
  raise_soft_limits();
  // A reader of a stream sees EOF only after the last close. Errors are sent to the supervisor instead.
  check_syscall(close_range(STDIN_FILENO, STDERR_FILENO, 0), "close the standard streams");
}

}  // namespace cordon
