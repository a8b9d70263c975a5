// Drops the calling thread's capabilities, and its means to regain them.
#pragma once

#include <cstdint>

namespace cordon {

// Keeps only the capabilities in `effective_mask`, and those in `permitted_mask` as permitted but not
// effective. Changes neither the securebits nor no_new_privs.
void drop_capabilities(uint32_t effective_mask = 0, uint32_t permitted_mask = 0);

void set_no_new_privileges();

}  // namespace cordon
