// Redirects Claude Code's file tools to the files that a session's commands have written to its private /tmp
// and /var/tmp.
#pragma once

#include <optional>

#include "base/json.h"
#include "settings/load.h"

namespace cordon::hook {

inline constexpr std::string_view kFileToolMatcher = "Read|Edit|Write|NotebookEdit|Grep";

bool is_file_tool(std::string_view tool);

// Returns the normalized path in the PreToolUse `event` of a file tool if it is in a directory of which
// sessions have a private version. Accesses no file.
std::optional<std::string> find_temp_path(const Json& event);

// Returns the hookSpecificOutput for `event`, whose `find_temp_path` is `path`, or nullopt to leave the call
// unchanged. Never allows a call, so Claude Code's own permission check follows.
std::optional<Json> redirect_file_tool(const Json& event, const std::string& path,
                                       const std::string& session_name, const BaseDirectories& directories,
                                       const CommandLineSettings& options);

}  // namespace cordon::hook
