// The MCP tools that show and revert what commands have changed. An undo always prompts the user.
#pragma once

#include <functional>

#include "agent/mcp/client.h"
#include "settings/settings.h"

namespace cordon::mcp {

// Returns false for any other `tool`. Throws if the call fails before a prompt.
bool call_journal_tool(const Request& request, const std::string& tool, const Json& arguments,
                       const std::function<Settings()>& load_current_settings, PendingPrompts& prompts);

}  // namespace cordon::mcp
