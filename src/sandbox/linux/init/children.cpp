#include "sandbox/linux/init/children.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "sandbox/linux/reaper.h"

namespace cordon {

void InitChildren::set_command(message::CommandStarted started) {
  command_pid_ = started.pid;
  listener_ = started.listener.take();
}

void InitChildren::send_process_info() const {
  const Fd proc_fd(check_syscall(open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open", "/proc"));
  const pid_t root_pid = plan_.mode.has_namespaces() ? kInitPid : broker_pid_;
  if (!supervisor_.send(message::SandboxStarted{attach_fd(proc_fd), root_pid, command_pid_}))
    fail("cannot send the sandbox's PIDs: the supervisor has exited");
}

void InitChildren::reap() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0;) {
    const bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
    if (pid == broker_pid_ && has_ended && status != 0 && !command_status_)
      fail("the broker exited unexpectedly, so the command was killed");
    if (pid == broker_pid_ && WIFSTOPPED(status)) kill(broker_pid_, SIGCONT);
    if (pid == command_pid_) record_command_status(status);
  }
}

void InitChildren::record_command_status(int wait_status) {
  if (command_status_) return;
  if (WIFEXITED(wait_status) || WIFSIGNALED(wait_status)) {
    command_status_ = wait_status;
  } else {
    supervisor_.send(message::CommandStatus{wait_status});
  }
}

// The command's process group replaces the caller's, in which every member would have received a signal such
// as SIGINT.
void InitChildren::signal_command(int signal_number) const {
  if (plan_.command.shares_terminal || kill(-command_pid_, signal_number) != 0)
    kill(command_pid_, signal_number);
}

void InitChildren::kill_all() const {
  if (plan_.mode.has_namespaces()) {
    kill(-1, SIGKILL);
    while (waitpid(-1, nullptr, __WALL) > 0 || errno == EINTR) continue;
  } else {
    kill_descendants();
  }
}

}  // namespace cordon
