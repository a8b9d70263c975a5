#include "tools/protected_names.h"

#include <algorithm>
#include <array>

#include "base/paths.h"
#include "base/word_list.h"

namespace cordon {
namespace {

struct ToolPaths {
  std::string_view parent;  // The name of the containing directory; empty for any directory.
  std::string_view files;   // Space-separated, as is `directories`.
  std::string_view directories;
};

// clang-format off
// The agents' entries come from their own documentation; docs/files.md names the agent of each.
constexpr auto kRunByTools = std::to_array<ToolPaths>({
    {"",        ".mcp.json opencode.json opencode.jsonc .envrc .gitconfig .ripgreprc "
                ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases "
                ".zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc .login",
                ".agents .codex .copilot .cursor .gemini .grok .opencode .vscode .idea"},
    {".claude", "settings.json settings.local.json remote-settings.json .config.json launch.json "
                "scheduled_tasks.json statusline.sh",
                "hooks commands agents skills workflows plugins dev-mods shell-snapshots session-env "
                "scheduled-tasks channels local remote"},
    {".github", "mcp.json lsp.json github-app.yml copilot-desktop.yml", "hooks extensions copilot agents skills"},
    {".config", "", "fish opencode cursor"},
    {".cache",  "", "opencode copilot"},
});
// clang-format on

bool has_name(std::string_view names, std::string_view name) {
  return has_word(names, to_ascii_lower(name));
}

bool is_listed(std::string_view parent, std::string_view name, std::string_view ToolPaths::* names) {
  // Fast path: this runs for every component of every path, and few names start like a listed name.
  const bool could_match_anywhere =
      name.starts_with('.') || equals_ignoring_case(name.substr(0, 8), "opencode");
  return std::ranges::any_of(kRunByTools, [&](const ToolPaths& paths) {
    return (paths.parent.empty() ? could_match_anywhere : equals_ignoring_case(paths.parent, parent)) &&
           has_name(paths.*names, name);
  });
}

}  // namespace

bool is_agent_directory(std::string_view name) {
  return equals_ignoring_case(name, ".claude") || equals_ignoring_case(name, ".github");
}

bool is_skills_parent(std::string_view name) {
  return name.starts_with('.') && has_name(".claude .agents .cursor", name);
}

bool is_parent_of_tool_paths(std::string_view name) {
  return is_skills_parent(name) || std::ranges::any_of(kRunByTools, [&](const ToolPaths& paths) {
           return equals_ignoring_case(paths.parent, name);
         });
}

Strings list_paths_run_by_tools() {
  Strings result;
  for (const ToolPaths& paths : kRunByTools) {
    for (const std::string_view names : {paths.files, paths.directories}) {
      for (const std::string_view name : split(names, ' ')) result.push_back(join_path(paths.parent, name));
    }
  }
  return result;
}

bool is_run_by_tools(std::string_view parent, std::string_view name) {
  return is_file_run_by_tools(parent, name) || is_listed(parent, name, &ToolPaths::directories);
}

bool is_file_run_by_tools(std::string_view parent, std::string_view name) {
  return is_listed(parent, name, &ToolPaths::files) ||
         equals_ignoring_case(name.substr(name.size() - std::min(name.size(), kWorkspaceSuffix.size())),
                              kWorkspaceSuffix);
}

bool is_dependency_directory(std::string_view name) {
  return has_word("node_modules site-packages vendor gems", name);
}

}  // namespace cordon
