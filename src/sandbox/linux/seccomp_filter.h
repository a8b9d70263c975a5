// Installs the seccomp filter in the calling process.
#pragma once

#include "base/fd.h"
#include "seccomp/isolation_mode.h"

namespace cordon {

// Returns the listener fd on which the broker receives trapped syscalls, or an invalid fd if
// `mode.uses_ptrace()`.
Fd install_seccomp_filter(const IsolationMode& mode);

// For a traced process with the filter installed. Throws if a seccomp listener of the host intercepts its
// opens before the broker does.
void require_trapped_opens();

bool is_seccomp_listener_available();

}  // namespace cordon
