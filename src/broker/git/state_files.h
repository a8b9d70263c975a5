// Git's index and the state of an unfinished rebase can make the host's git write or execute anything. Git
// needs these files in the sandbox, so they stay writable, and every way of setting their content goes
// through a filter.
#pragma once

#include "broker/core/access_checker.h"
#include "broker/fs/git_delegate.h"
#include "broker/git/file_updates.h"

namespace cordon::broker {

// Returns true if `path` is an index or a rebase state file, based on its basename and parent directory.
bool is_git_state_file(AccessChecker& checker, std::string_view path);

// Returns the filter for writes to `resolved`, which must satisfy is_git_state_file.
ContentFilter make_git_state_filter(const ResolvedPath& resolved);

// Call before `source` is renamed or linked to `destination`, which must satisfy is_git_state_file. Replaces
// `source` with a filtered copy, unless its content is safe and it has no other hard link or writer. Returns
// the denial, if any.
std::optional<AccessDecision> sanitize_git_state_file(const ResolvedPath& source,
                                                      const ResolvedPath& destination, FileUpdates updates);

// Applies sanitize_git_state_file to the files in `directory`, before it becomes a git directory or a rebase
// directory.
std::optional<AccessDecision> sanitize_git_state_in(const Fd& directory,
                                                    bool (*is_state_name)(std::string_view),
                                                    FileUpdates updates);

}  // namespace cordon::broker
