// Tells the provenance service and init about a repository before the command changes it.
#pragma once

#include "broker/git/git_context.h"

namespace cordon::broker {

// Call before an allowed change to `resolved`. Notifies init if the change affects git state that must be
// sanitized when the command ends. Throws RepositoryNotRegistered if the repository must first be registered.
void prepare_change(const GitContext& context, const ResolvedPath& resolved);

// Blocks on the provenance service, so it must not be called under the broker lock.
void register_repository(const GitContext& context, RefMonitor::Repository repository);

// Ends every registration.
void release_repositories(const GitContext& context);

}  // namespace cordon::broker
