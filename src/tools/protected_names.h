// The names that are write-protected by default. docs/files.md has the same list.
#pragma once

#include <string_view>

#include "base/text.h"

namespace cordon {

// Returns whether an editor, agent or shell executes content at `name` in a directory named `parent`.
// Case-insensitive, as some filesystems are.
bool is_run_by_tools(std::string_view parent, std::string_view name);
bool is_file_run_by_tools(std::string_view parent, std::string_view name);  // Excludes directories.
// Returns whether a symlink named `name` would redirect such paths in a project.
bool is_agent_directory(std::string_view name);
// Returns whether a directory named `name` has protected entries.
bool is_parent_of_tool_paths(std::string_view name);
// Returns whether an agent loads `name`/skills from every subdirectory of a project, not only from its
// working directory.
bool is_skills_parent(std::string_view name);
// A VS Code workspace file, which is any file with this suffix, contains settings and tasks.
inline constexpr std::string_view kWorkspaceSuffix = ".code-workspace";

// Returns the protected names as paths relative to a project root.
Strings list_paths_run_by_tools();

// Returns whether package managers install third-party code under a directory named `name`.
bool is_dependency_directory(std::string_view name);

}  // namespace cordon
