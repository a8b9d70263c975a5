// Suspends the command's processes while a prompt is shown on the terminal that they share with cordon.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "base/process_tree.h"

namespace cordon {

// Returns whether `proc_fd` is a procfs that lists only the sandbox's processes.
bool is_sandbox_procfs(int proc_fd);

// Returns whether a process group that was created in the sandbox is the foreground group of this process's
// terminal.
bool is_sandbox_in_foreground(const Fd& proc, pid_t root_pid);

class ProcessTreeSuspension {
 public:
  // Returns once every process of the command is suspended. On timeout, resumes them and throws `Error`.
  // `proc` and `root_pid` are as for `ProcessTree`.
  ProcessTreeSuspension(const Fd& proc, pid_t root_pid);
  ProcessTreeSuspension(const ProcessTreeSuspension&) = delete;
  ~ProcessTreeSuspension() { resume_processes(); }

  // Returns whether no thread has run since the suspension. SIGSTOP alone is no guarantee: a timer can
  // deliver SIGCONT.
  bool is_intact() const;

 private:
  struct ProcessState {
    pid_t parent = 0;
    bool is_quiescent = true;      // No thread can be executing in user space.
    bool is_stopped = true;        // In addition, no thread is blocked in the kernel.
    std::string context_switches;  // Each thread's ID and context switch counts.
    bool operator==(const ProcessState&) const = default;
  };
  using ProcessSnapshot = std::map<pid_t, ProcessState>;

  ProcessSnapshot take_snapshot() const;
  void stop_parents_first(const ProcessSnapshot& snapshot);
  void resume_processes();

  int proc_fd_;
  ProcessTree tree_;
  std::vector<pid_t> stopped_pids_;  // Parents precede their children.
  ProcessSnapshot snapshot_;
};

}  // namespace cordon
