// Evaluates an access against the policy without starting a sandbox.
#pragma once

#include <string>

#include "policy/policy.h"

namespace cordon {

// `target` is the user's input; the result contains its canonical path. The result's `decision` may also
// allow the access.
Denial explain_access(const Policy& policy, Access access, const std::string& target);

}  // namespace cordon
