// A new entry such as HEAD can turn a directory into a repository, whose existing hooks, config and index the
// host's git would then use. These checks apply git's rules to that content first.
#pragma once

#include <optional>

#include "broker/git/git_context.h"

namespace cordon::broker {

// Returns true if a new entry called `name` could turn its directory into a git repository or worktree.
bool is_repository_marker(std::string_view name);

// Call before creating `resolved`, which the policy allows. Returns the denial, if any.
std::optional<DenyReason> check_new_repository(const GitContext& context, const ResolvedPath& resolved);

// Returns the decision of check_new_repository without changing any file or notifying any process.
std::optional<AccessDecision> predict_new_repository_denial(AccessChecker& checker,
                                                            const ResolvedPath& resolved);

// Returns a denial if `worktree` already contains hooks or programs that git's configuration references by a
// worktree-relative path.
std::optional<AccessDecision> validate_new_worktree(AccessChecker& checker, const std::string& worktree,
                                                    const std::string& git_directory);

// Returns true if `directory` is an entry of a repository's `worktrees` directory.
bool is_worktree_git_directory(std::string_view directory);

}  // namespace cordon::broker
