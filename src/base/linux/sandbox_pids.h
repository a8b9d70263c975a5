// The PIDs of cordon's processes in the sandbox's PID namespace.
#pragma once

#include <sys/types.h>

namespace cordon {

inline constexpr pid_t kInitPid = 1;
inline constexpr pid_t kBrokerPid = 2;
inline constexpr pid_t kCommandPid = 3;

}  // namespace cordon
