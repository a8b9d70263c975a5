// The part of `FileRules` that protects the names whose contents editors, agents or shells execute.
#include <algorithm>

#include "base/format.h"
#include "base/paths.h"
#include "policy/fs/file_rules.h"
#include "policy/remedies.h"
#include "tools/protected_names.h"

namespace cordon {

DenyReason FileRules::make_tool_path_reason(std::string_view protected_path,
                                            std::string_view owner_directory) const {
  AccessDecision denial = make_built_in_denial(
      RuleId::tool_path,
      format_text("editors, agents or shells execute the contents of {}", get_basename(protected_path)),
      format_allow_remedy(Access::write, protected_path, home_));
  return {DenyReason::Kind::rule, add_suggestion(std::move(denial), Suggestion::Kind::allow_write),
          owner_directory};
}

std::optional<DenyReason> FileRules::check_protected_home_name(std::string_view path) const {
  const std::string name = read_rules_.home_classes().get_table_name(path);
  const std::vector<std::string_view> components = split(name, '/');
  for (size_t index = 0; index < std::min<size_t>(components.size(), 2); ++index) {
    if (!is_run_by_tools(index == 0 ? "" : components[0], components[index])) continue;
    const size_t suffix_length =
        name.size() - (components[index].data() + components[index].size() - name.data());
    return make_tool_path_reason(path.substr(0, path.size() - suffix_length), "");
  }
  return std::nullopt;
}

std::optional<DenyReason> FileRules::check_tool_paths(std::string_view path, FileChange change,
                                                      const WritableRoot& root,
                                                      FilesystemView& filesystem) const {
  const std::string& root_directory = root.rule.pattern.literal_prefix();
  std::string_view directory = root_directory;
  for (const std::string_view name : split(get_relative_path(path, root_directory), '/')) {
    if (name == "node_modules") break;
    const std::string_view current_path = path.substr(0, name.data() + name.size() - path.data());
    const bool is_redirected =
        change == FileChange::make_symlink && current_path == path && is_agent_directory(name);
    if (is_redirected || is_run_by_tools(get_basename(directory), name)) {
      const bool needs_parent = !is_redirected && !is_run_by_tools("", name);
      const std::string_view owner_directory = needs_parent
                                                   ? get_parent_directory(get_parent_directory(current_path))
                                                   : get_parent_directory(current_path);
      const bool is_nested = is_below(owner_directory, root_directory) && !is_workspace_root(owner_directory);
      if (is_nested && (change == FileChange::remove || filesystem.is_created_by_command(owner_directory)))
        break;
      return make_tool_path_reason(current_path, is_nested ? owner_directory : std::string_view());
    }
    directory = current_path;
  }
  return check_nested_skills(path, change, root);
}

// Agents load nested skills as soon as they access a file beside them, so directories created by the command
// are not exempt.
std::optional<DenyReason> FileRules::check_nested_skills(std::string_view path, FileChange change,
                                                         const WritableRoot& root) const {
  if (change == FileChange::remove) return std::nullopt;
  std::string_view parent_name;
  for (const std::string_view name :
       split(get_relative_path(path, root.rule.pattern.literal_prefix()), '/')) {
    const std::string_view prefix = path.substr(0, name.data() + name.size() - path.data());
    const bool is_redirected = change == FileChange::make_symlink && prefix == path && is_skills_parent(name);
    if (is_redirected || (is_skills_parent(parent_name) && equals_ignoring_case(name, "skills"))) {
      DenyReason reason =
          make_tool_path_reason(prefix, is_redirected ? get_parent_directory(prefix)
                                                      : get_parent_directory(get_parent_directory(prefix)));
      reason.optional_skills = prefix;
      return reason;
    }
    parent_name = name;
  }
  return std::nullopt;
}

}  // namespace cordon
