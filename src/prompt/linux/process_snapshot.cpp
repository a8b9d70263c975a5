// Takes process snapshots for `ProcessTreeSuspension` from a procfs fd.
#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/linux/procfs.h"
#include "prompt/process_tree_suspension.h"

namespace cordon {

bool is_sandbox_procfs(int proc_fd) {
  // "self" is a dangling symlink in the procfs of a PID namespace that does not contain this process.
  return get_file_status("1/status", proc_fd) && !read_symlink("self", proc_fd) && errno == ENOENT;
}

bool is_sandbox_in_foreground(const Fd& proc, pid_t root_pid) {
  const std::optional<ProcessStat> self = read_process_stat(AT_FDCWD, "/proc/self/stat");
  return self && std::ranges::any_of(ProcessTree(proc, root_pid).list_pids(), [&](pid_t pid) {
           const std::optional<ProcessStat> process =
               read_process_stat(proc.get(), format_text("{}/stat", pid));
           return process && process->terminal_device == self->terminal_device &&
                  process->process_group > 0 && process->foreground_group == process->process_group;
         });
}

ProcessTreeSuspension::ProcessSnapshot ProcessTreeSuspension::take_snapshot() const {
  ProcessSnapshot snapshot;
  // cordon's own processes keep running: a trapped syscall must complete before its calling thread can stop.
  for (const pid_t pid : tree_.list_pids()) {
    ProcessState& process = snapshot[pid];
    const auto threads = list_threads(proc_fd_, pid);
    process.is_quiescent = !threads.empty();
    for (const DirectoryEntry& thread : threads) {
      const std::string status =
          read_process_file(proc_fd_, format_text("{}/task/{}/status", pid, thread.name));
      const std::string_view state = find_status_field(status, "State").substr(0, 1);
      const bool is_stopped = state == "T" || state == "t" || state == "Z";
      // A thread that is blocked on the broker or on a vfork child stops before it returns to user space.
      process.is_quiescent &= is_stopped || state == "D";
      process.is_stopped &= is_stopped;
      process.parent = static_cast<pid_t>(parse_number(find_status_field(status, "PPid")).value_or(0));
      process.context_switches +=
          format_text("{} {} {};", thread.name, find_status_field(status, "voluntary_ctxt_switches"),
                      find_status_field(status, "nonvoluntary_ctxt_switches"));
    }
  }
  return snapshot;
}

}  // namespace cordon
