// The query with which a process learns that it runs inside a sandbox. Every filter variant answers it.
#pragma once

#include <cerrno>

namespace cordon {

// The kernel has no such prctl option, and fails it with EINVAL.
inline constexpr int kSandboxProbeOption = 0x636f7264;
inline constexpr int kSandboxProbeError = EHWPOISON;

}  // namespace cordon
