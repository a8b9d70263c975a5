// While git's update of a file is rejected, no commit may record the old content. These functions block on
// the provenance service's decision, so they must not be called under the broker lock.
#pragma once

#include "broker/git/git_context.h"

namespace cordon::broker {

// Returns true if this or another sandbox has a rejected update that may still be pending.
bool has_rejected_updates(const GitContext& context);

// Call before the ref at `path` is set to `text`. Returns the denial, if any.
std::optional<AccessDecision> check_ref_update(const GitContext& context, const std::string& path,
                                               std::string_view text);

}  // namespace cordon::broker
