// Handles Claude Code's hook events.
#pragma once

#include <optional>

#include "base/json.h"
#include "settings/load.h"

namespace cordon::hook {

// Returns whether Claude Code's built-in sandbox is enabled and restricts bypasses, so that cordon can start
// only through its excludedCommands.
bool needs_exclusion(const Settings& settings);

// Returns the JSON response to `event`, if any. `hook_arguments` are the hook's subcommand and options, which
// the rewritten command repeats. Throws if an error requires the tool call to be blocked.
std::optional<Json> handle_event(const Json& event, CommandLineSettings options,
                                 const Strings& hook_arguments);

}  // namespace cordon::hook
