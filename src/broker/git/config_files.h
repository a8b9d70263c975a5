// Validates each new version of a repository's config, and installs a copy of the validated bytes, so that
// the command has no fd or hard link to the result.
#pragma once

#include <optional>

#include "broker/core/access_checker.h"
#include "broker/git/file_updates.h"

namespace cordon::broker {

// Installs `source` as the new version of `config`. Returns the denial, if any.
std::optional<AccessDecision> install_git_config(const ResolvedPath& source, const ResolvedPath& config);

// Like install_git_config, for the content of `staged_file`, written to a newly created config at `path`.
// Throws the denial as an Error.
void populate_git_config(AccessChecker& checker, const std::string& path, const Fd& staged_file);

// Like install_git_config, for a file that was written before its directory became a repository.
std::optional<AccessDecision> adopt_git_config(const ResolvedPath& config, FileUpdates updates);

}  // namespace cordon::broker
