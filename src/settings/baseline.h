// The settings baseline: the contents of a settings file before git changed it inside a sandbox. Until
// `cordon trust`, the file cannot be more permissive than those versions.
#pragma once

#include <string>
#include <vector>

#include "settings/settings.h"

namespace cordon {

// Returns whether `path` is the settings file of any project.
bool is_project_settings_file(std::string_view path);

// Call before `file` is changed to `new_text`. A missing file counts as empty.
void record_sandbox_change(const std::string& state_directory, const std::string& file,
                           const std::string& new_text);

// Deletes the baseline if `file` is back to its original contents.
void discard_reverted_changes(const std::string& state_directory, const std::string& file);

// Removes new grants from `entries` and restores dropped restrictions. Returns a description of each change.
Strings revert_permissive_changes(const std::string& state_directory, const Origin& origin,
                                  std::vector<Entry>& entries);

// Accepts the current contents of `file`. Returns a description of each change that relaxes the sandbox.
Strings accept_sandbox_changes(const std::string& state_directory, const std::string& file);

}  // namespace cordon
