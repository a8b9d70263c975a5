// Knowledge of specific programs for the permission decision: which are read-only, which only edit project
// files, and what rm removes.
#pragma once

#include <optional>
#include <string>

#include "settings/settings.h"
#include "shell/script.h"

namespace cordon {

// Ignores the redirections of `command`.
bool is_read_only(const SimpleCommand& command);

// Returns whether `command` is mkdir, touch, rm, rmdir, cp or mv with simple options, on paths inside the
// project. Unless `is_confined`, cp, mv and dotfiles do not qualify, because nothing enforces the protected
// names or checks the symlinks that cp and mv write through.
bool is_project_edit(const SimpleCommand& command, const BaseDirectories& directories, bool is_confined);
bool is_project_file(const Word& path, const BaseDirectories& directories, bool is_confined);

// Returns whether `command` runs cordon itself in a way that could grant access or run a command under other
// settings.
bool can_change_sandbox(const SimpleCommand& command);

bool has_directory_change(const Script& script);

// Returns the directory that an rm in `script` targets, if it is the home directory, the project or an
// ancestor of either.
std::optional<std::string> find_critical_removal(const Script& script, const BaseDirectories& directories);

}  // namespace cordon
