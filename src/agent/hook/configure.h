// Generates the configuration that makes an agent run its commands through cordon.
#pragma once

#include <string>
#include <string_view>

#include "settings/settings.h"

namespace cordon::hook {

enum class AgentProgram { claude, codex };

// Throws unless `name` is "claude" or "codex".
AgentProgram parse_agent_name(std::string_view name);

// Returns the path of the user-level configuration file of `agent`.
std::string get_configuration_path(AgentProgram agent, const BaseDirectories& directories);

// Returns the excludedCommands entry that lets `program` run a stored call outside Claude Code's built-in
// sandbox.
std::string format_exclusion(const std::string& program);

// Returns `document` with cordon's configuration added and every other byte preserved. `program` is the path
// of bin/cordon. Performs no I/O; throws if `document` cannot be edited safely.
std::string add_cordon_configuration(AgentProgram agent, std::string_view document, std::string_view file,
                                     const std::string& program);

}  // namespace cordon::hook
