// Checks the kernel features that a sandbox requires, and tells the user how to enable a missing one.
#pragma once

#include <string_view>

#include "protocol/sandbox.h"

namespace cordon {

// Each function throws `HostUnsupported` if the host does not meet the requirement.
void require_recent_kernel();
void require_landlock();               // Required if namespaces are unavailable.
void require_process_memory_access();  // For a broker that has no capabilities and uses the host's /proc.

// Reports the failure of `action`, which requires a usable user namespace. Throws `NamespacesUnavailable` if
// errno indicates that the host does not permit one. Resource exhaustion, which a command could cause, throws
// a plain `Error`.
[[noreturn]] void fail_namespace_step(std::string_view action);

}  // namespace cordon
