// Handles git's writes to tracked files that the policy denies. A protected file may be updated to a version
// that the provenance service trusts. Any other version is reported as a rejected update, since git itself
// often exits with 0. Whether the caller is git only selects between a staged file and an immediate error;
// security does not depend on it.
#pragma once

#include "broker/git/git_context.h"

namespace cordon::broker {

// No function here may be called under the broker lock. The first two reply to a syscall from git.
Reply check_out_file(const GitContext& context, const Syscall& call, const ResolvedPath& resolved,
                     DenyReason deny_reason, int flags, mode_t mode);
Reply remove_tracked_file(const GitContext& context, const Syscall& call, const ResolvedPath& resolved,
                          std::optional<DenyReason> deny_reason);
// Call before git's change to `resolved` is denied. May replace the decision in `deny_reason`.
void record_denied_checkout(const GitContext& context, const Syscall& call, const ResolvedPath& resolved,
                            DenyReason& deny_reason);

// Returns true if check_out_file can give git a staged file for `path`.
bool can_check_out(const GitContext& context, const std::string& path);
// For a tracked file that was replaced by a placeholder: prevents git from committing the placeholder or the
// file's removal.
void record_omitted_checkout(const GitContext& context, const std::string& path);

// Returns true if the current command created the innermost worktree that contains `path`, or if there is
// none.
bool is_in_new_worktree(AccessChecker& checker, std::string_view path);

}  // namespace cordon::broker
