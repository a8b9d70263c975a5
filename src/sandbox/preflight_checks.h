// The preconditions for starting a command.
#pragma once

#include "policy/policy.h"

namespace cordon {

// Throws if `fd` is unsafe for a command to inherit. `name` is used in error messages.
void check_inherited_fd(int fd, std::string_view name);

// Throws unless `policy` permits the working directory and this process's standard streams are safe.
void run_preflight_checks(const Policy& policy);

}  // namespace cordon
