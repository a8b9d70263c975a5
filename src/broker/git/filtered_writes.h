// Handles opens for writing whose content must be validated before any process can read it. The calling
// thread gets a staged file, and the real file receives the filtered content.
#pragma once

#include "broker/fs/git_delegate.h"
#include "broker/git/git_context.h"

namespace cordon::broker {

// `resolved` must be an existing file that the policy allows the command to write. `flags` is as for open(2).
Reply open_filtered(const GitContext& context, const Syscall& call, const ResolvedPath& resolved, int flags,
                    ContentFilter filter);

}  // namespace cordon::broker
