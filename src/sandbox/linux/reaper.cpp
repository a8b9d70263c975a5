#include "sandbox/linux/reaper.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/procfs.h"
#include "base/process_tree.h"

namespace cordon {
namespace {

void append_child_pids(pid_t parent, std::vector<pid_t>& pids) try {
  const std::string tasks = format_text("/proc/{}/task", parent);
  for (const DirectoryEntry& task : list_directory(tasks)) {
    const std::string children_text =
        read_process_file(AT_FDCWD, format_text("{}/{}/children", tasks, task.name));
    for (const std::string_view child : split(children_text, ' ')) {
      if (const auto pid = parse_number(child)) pids.push_back(static_cast<pid_t>(*pid));
    }
  }
} catch (const Error&) {
  return;  // `parent` has exited, and its children have been reparented to this process.
}

// A killed process cannot fork, so its children are listed after the kill. Nothing is reaped meanwhile, so
// even a tree that keeps forking runs out of PIDs. The slower scan of /proc is the fallback for a kernel
// without `children` files.
void kill_children() {
  std::set<pid_t> killed;
  for (size_t previous_count = SIZE_MAX; std::exchange(previous_count, killed.size()) != killed.size();) {
    std::vector<pid_t> pending_pids;
    append_child_pids(getpid(), pending_pids);
    while (!pending_pids.empty()) {
      const pid_t pid = pending_pids.back();  // The newest process is the most likely to be forking.
      pending_pids.pop_back();
      if (killed.insert(pid).second && kill(pid, SIGKILL) == 0) append_child_pids(pid, pending_pids);
    }
  }
  if (!killed.empty()) return;
  const Fd proc_fd(open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ProcessTree(proc_fd, getpid()).signal_all(SIGKILL);
}

int to_wait_status(const siginfo_t& child) {
  if (child.si_code == CLD_EXITED) return W_EXITCODE(child.si_status, 0);
  if (child.si_code == CLD_CONTINUED) return __W_CONTINUED;
  const bool has_died = child.si_code == CLD_KILLED || child.si_code == CLD_DUMPED;
  return has_died ? W_EXITCODE(0, child.si_status) : W_STOPCODE(child.si_status);
}

// Returns whether the command has exited. The command is left as a zombie, so that init can never signal a
// reused PID.
bool reap_children_until_exit(pid_t command_pid, const ChannelToInit& to_init) {
  for (;;) {
    siginfo_t child{};
    constexpr int kStateChangeFlags = WSTOPPED | WCONTINUED | WNOHANG | __WALL;
    if (waitid(P_ALL, 0, &child, WEXITED | WNOWAIT | kStateChangeFlags) != 0 || child.si_pid == 0)
      return false;
    const int status = to_wait_status(child);
    if (child.si_pid == command_pid) to_init.send(message::CommandStatus{status});
    if (child.si_pid == command_pid && (WIFEXITED(status) || WIFSIGNALED(status))) return true;
    waitid(P_PID, child.si_pid, &child,
           child.si_pid == command_pid ? kStateChangeFlags : WEXITED | kStateChangeFlags);
  }
}

}  // namespace

void become_subreaper() {
  check_syscall(prctl(PR_SET_CHILD_SUBREAPER, 1), "set PR_SET_CHILD_SUBREAPER");
}

void kill_descendants() {
  for (;;) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) continue;
    if (reaped < 0 && errno == ECHILD) return;
    kill_children();
    sigset_t child{};
    sigaddset(&child, SIGCHLD);
    constexpr timespec kRescanInterval{0, 1'000'000};
    sigtimedwait(&child, nullptr, &kRescanInterval);
  }
}

void start_reaper_thread(pid_t command_pid, pid_t init_pid, const ChannelToInit& to_init) {
  check_syscall(prctl(PR_SET_PDEATHSIG, SIGCHLD), "set PR_SET_PDEATHSIG");
  std::thread([command_pid, init_pid, &to_init] {
    sigset_t child{};
    sigaddset(&child, SIGCHLD);
    for (bool has_ended = false; getppid() == init_pid; sigwaitinfo(&child, nullptr))
      has_ended = has_ended || reap_children_until_exit(command_pid, to_init);
    kill_descendants();
    _exit(kSandboxErrorStatus);
  }).detach();
}

}  // namespace cordon
