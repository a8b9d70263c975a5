#include "broker/transport/process_ancestry.h"

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/process_tree.h"

namespace cordon::broker {

std::optional<ProcessStat> read_task_stat(pid_t tid) {
  return read_process_stat(AT_FDCWD, format_text("/proc/{}/stat", tid));
}

pid_t find_child_on_ancestry_path(pid_t ancestor, pid_t tid) {
  // An ancestor may exit during the traversal, and its children are then reparented.
  constexpr int kMaxAttempts = 8;
  for (int attempt = 0; tid > 0 && attempt < kMaxAttempts; ++attempt) {
    pid_t child = tid;
    std::optional<ProcessStat> task = read_task_stat(child);
    if (!task) return 0;
    while (task && task->parent > 0 && task->parent != ancestor) {
      child = task->parent;
      task = read_task_stat(child);
    }
    if (task) return task->parent > 0 ? child : 0;
  }
  return 0;
}

bool is_sandbox_descendant(pid_t tid) {
  return find_child_on_ancestry_path(getpid(), tid) != 0;
}

std::vector<pid_t> list_sandbox_processes() {
  const Fd proc_directory(check_syscall(open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open", "/proc"));
  return ProcessTree(proc_directory, getpid()).list_pids();
}

}  // namespace cordon::broker
