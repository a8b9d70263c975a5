// Exit statuses, following the shell's conventions.
#pragma once

#include <sys/wait.h>

namespace cordon {

inline constexpr int kTimedOutStatus = 124;
inline constexpr int kSignalStatusBase = 128;  // The signal number is added to this base.

inline int to_exit_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? kSignalStatusBase + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace cordon
