// Validates the targets of gitfiles: the `.git` and `commondir` files that link a worktree or submodule to
// its repository.
#pragma once

#include "broker/git/git_context.h"

namespace cordon::broker {

// Replies with a staged file for a `.git` or `commondir` file. Returns nullopt if a gitfile is not allowed at
// `resolved`.
std::optional<Reply> open_gitfile(const GitContext& context, const Syscall& call,
                                  const ResolvedPath& resolved, int flags, mode_t mode);

// Checks whether the directory `from`, which contains a `.git` file at `relative_path`, may be renamed to
// `to`. Returns the denial, if any.
std::optional<AccessDecision> validate_moved_gitfile(const GitContext& context, const std::string& from,
                                                     const std::string& to, const std::string& relative_path);

}  // namespace cordon::broker
