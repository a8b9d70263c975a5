// Drops the privileges of the sandbox's processes.
#pragma once

#include "base/linux/capabilities.h"

namespace cordon {

// Prevents the user's other processes from tracing this process or reading its memory and fds.
void make_non_dumpable();

// Keeps only the capabilities in `effective_mask`, and those in `permitted_mask` as permitted but not
// effective. No later exec gains a capability, even as root.
void drop_privileges(uint32_t effective_mask, uint32_t permitted_mask);

// Drops all capabilities, for use without a user namespace. An exec as root regains none, since no_new_privs
// limits it to the empty permitted set.
void drop_host_privileges();

}  // namespace cordon
