// Takes process snapshots for `ProcessTreeSuspension` on macOS.
#include <algorithm>

#include "base/macos/sandbox_processes.h"
#include "prompt/process_tree_suspension.h"

namespace cordon {

bool is_sandbox_procfs(int /*proc*/) {
  return true;
}

bool is_sandbox_in_foreground(const Fd& proc, pid_t /*top*/) {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return std::ranges::any_of(list_sandbox_processes(read_sandbox_marker(proc.get())),
                             [&](const ProcessInfo& member) { return member.pid == foreground; });
}

ProcessTreeSuspension::ProcessSnapshot ProcessTreeSuspension::take_snapshot() const {
  ProcessSnapshot snapshot;
  for (const ProcessInfo& member : list_sandbox_processes(read_sandbox_marker(proc_fd_)))
    snapshot[member.pid] = {member.parent, member.is_stopped, member.is_stopped,
                            std::to_string(member.context_switch_count)};
  return snapshot;
}

}  // namespace cordon
