// No names are protected in the temp directory, so a symlink in the project must not redirect the host's git,
// editor or agent to unchecked files there.
#pragma once

#include "broker/core/access_checker.h"

namespace cordon::broker {

// Call before creating a symlink to `target` at `path`. A symlink into this sandbox's temp directory makes
// that directory subject to the project's rules from then on. Returns the denial, if any.
std::optional<AccessDecision> check_symlink_target(AccessChecker& checker, const std::string& path,
                                                   std::string_view target);

}  // namespace cordon::broker
