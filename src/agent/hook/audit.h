// Detects settings that prevent Claude Code's commands from reaching cordon although the hook is installed.
#pragma once

#include <string>

#include "settings/settings.h"

namespace cordon::hook {

// Returns one message per problem. `program` is the path of bin/cordon. Assumes that the hook is in the user
// settings file.
Strings audit_claude_settings(const Settings& settings, const std::string& program);

}  // namespace cordon::hook
