// Spawns cordon's own executables.
#pragma once

#include <sys/types.h>

#include <vector>

#include "base/text.h"

namespace cordon {

// The child gets a new session, default signal dispositions and "/" as its working directory. Its standard
// streams are /dev/null, `fds` become its fds from `kFirstPassedFd` upward, and it inherits no others.
// Thread-safe.
pid_t spawn_detached(const Strings& arguments, const Strings& environment, const std::vector<int>& fds);

inline constexpr int kFirstPassedFd = 3;

// For a forked process that never execs, whose inherited fds would keep their peers waiting for EOF. The
// standard streams stay open. Exits the process on failure.
void close_fds_except(std::vector<int> kept_fds);

Strings get_process_environment();

// Raises the soft RLIMIT_NOFILE and RLIMIT_FSIZE, which are meant for the command, to the hard limits.
void raise_soft_limits();

}  // namespace cordon
