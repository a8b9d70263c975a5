// Finds the directories from which settings are loaded.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "settings/settings.h"

namespace cordon {

// Uses the current working directory and the environment.
BaseDirectories find_base_directories();
// `working_directory` is real and absolute.
BaseDirectories find_base_directories(std::string working_directory);

// Returns the value of the XDG `variable`, or else `home_relative_default` under the home directory. Per the
// specification, a relative path counts as unset.
std::string get_xdg_directory(const char* variable, const BaseDirectories& directories,
                              std::string_view home_relative_default);

inline std::string get_config_directory(const BaseDirectories& directories) {
  return get_xdg_directory("XDG_CONFIG_HOME", directories, ".config");
}

// Contains the journals of all projects, in every format.
inline std::string get_journal_root(const BaseDirectories& directories) {
  return directories.state + "/journal";
}

// Returns the directory under `base` that belongs to `project`. It mirrors the project's path, so two
// projects never collide.
std::string get_per_project_directory(std::string_view base, std::string_view project);

// Blocks until no other cordon process of this user is modifying a settings file or a trust record.
Fd acquire_settings_lock(const BaseDirectories& directories);

}  // namespace cordon
