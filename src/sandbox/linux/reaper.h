// Without a PID namespace, init and the broker are both subreapers, so that no process can leave their
// process trees. If either exits, the other kills all remaining processes.
#pragma once

#include <sys/types.h>

#include "protocol/init.h"

namespace cordon {

void become_subreaper();

// Kills all descendants, and returns when this process has no children.
void kill_descendants();

// Starts a thread that reaps children and sends the status changes of `command_pid` on `to_init`. For the
// broker, which under Yama must be the command's ancestor to read its memory. All signals must be blocked.
void start_reaper_thread(pid_t command_pid, pid_t init_pid, const ChannelToInit& to_init);

}  // namespace cordon
