// Tool calls that the hook stores in cordon's state directory, for use while Claude Code's built-in sandbox
// is enabled and restricts bypasses. cordon cannot start inside that sandbox, and excludedCommands is the
// only exemption. That key matches only short commands with simple quoting, and it must not let a model
// choose cordon's arguments. The rewritten command is therefore `cordon hook --call ID`, and the arguments
// are stored on disk.
#pragma once

#include <string>

#include "settings/settings.h"

namespace cordon::hook {

// Stores cordon's `arguments` and returns their id. `session` must be a valid file name.
std::string store_call(const BaseDirectories& directories, const std::string& session,
                       const Strings& arguments);

// Returns and deletes the arguments stored under `id`, so that each call runs once. Throws for an unknown
// `id`.
Strings take_stored_call(const BaseDirectories& directories, const std::string& id);

// Removes the calls of `session` that never ran, such as those that the user declined.
void remove_stored_calls(const BaseDirectories& directories, const std::string& session);

}  // namespace cordon::hook
