// Parser for git's configuration syntax, as specified in git-config(1).
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

struct GitSetting {
  std::string section;  // Lowercase, as is `name`.
  std::optional<std::string> subsection;
  std::string name;
  std::optional<std::string> value;  // nullopt for a key without `=`, which git treats as true.

  std::string key() const;
  bool operator==(const GitSetting&) const = default;
};

struct GitConfig {
  std::vector<GitSetting> settings;  // The settings that precede the first syntax error.
  bool is_well_formed = false;
};

GitConfig parse_git_config(std::string_view text);

// `get_configured_worktree` returns the value of core.worktree. `strip_worktree_setting` returns `text`
// without the lines in which git writes that setting.
std::optional<std::string> get_configured_worktree(std::string_view text);
std::string strip_worktree_setting(std::string_view text);

}  // namespace cordon
