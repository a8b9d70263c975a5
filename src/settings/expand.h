// Expands parsed entries: paths become absolute, and permission rules about files and hosts become the
// equivalent sandbox entries.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "settings/settings.h"
#include "settings/skipped_grants.h"

namespace cordon {

// Follows cordon's path in the excludedCommands entry that exempts the hook's commands from Claude Code's own
// sandbox. cordon drops that entry; otherwise a model could issue such a command itself and run unconfined.
inline constexpr std::string_view kHookExclusionSuffix = " hook --call *";

// `Tool` or `Tool(pattern)`.
struct PermissionRule {
  std::string_view tool;
  std::optional<std::string_view> pattern;
};

// Throws if the rule in `entry` is malformed. The result points into `entry`.
PermissionRule parse_permission_rule(const Entry& entry);

// Relative paths are resolved against `base`. Among the permission rules, only Bash rules keep their keys. If
// `skipped` is not null, an invalid grant is recorded there instead of throwing.
std::vector<Entry> expand_entries(std::vector<Entry> entries, std::string_view base,
                                  const BaseDirectories& directories, SkippedGrants* skipped = nullptr);

// Returns `text` with a backslash before each character that is special in a glob.
std::string escape_glob(std::string_view text);

// Returns the value of a grant that names only the absolute, normalized `path`.
std::string format_literal_path(std::string_view path, std::string_view home);

}  // namespace cordon
