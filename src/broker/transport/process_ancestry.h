// Without a PID namespace, the sandbox's processes are the broker's descendants, since the broker is their
// subreaper.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "base/linux/procfs.h"

namespace cordon::broker {

// Returns the child of `ancestor` from which `tid` descends, which may be `tid` itself, or 0 if there is
// none.
pid_t find_child_on_ancestry_path(pid_t ancestor, pid_t tid);

// `tid` may be a process or a thread. Returns false for init and the broker.
bool is_sandbox_descendant(pid_t tid);

std::vector<pid_t> list_sandbox_processes();

// Returns nullopt if the task `tid` has exited.
std::optional<ProcessStat> read_task_stat(pid_t tid);

}  // namespace cordon::broker
