// The part of `FileRules` that protects git's hooks, config and gitfiles.
#include <algorithm>
#include <ranges>

#include "base/paths.h"
#include "git/format/layout.h"
#include "policy/fs/file_rules.h"
#include "tools/protected_names.h"

namespace cordon {

std::string_view FileRules::find_main_git_directory(std::string_view path, FilesystemView& filesystem) const {
  if (is_disabled_) return {};
  // Iterate in reverse: a linked worktree's common directory is last in the list, and contains the worktree's
  // git directory.
  for (const std::string& directory : git_directories_ | std::views::reverse) {
    if (is_within(path, directory)) return path.substr(0, directory.size());
  }
  constexpr std::string_view kComponent = "/.git/";
  for (size_t index = path.find(kComponent); index != std::string_view::npos;
       index = path.find(kComponent, index + 1)) {
    const std::string_view directory = path.substr(0, index + kComponent.size() - 1);
    if (is_main_git_directory(directory, filesystem)) return directory;
  }
  return {};
}

bool FileRules::is_main_git_directory(std::string_view directory, FilesystemView& filesystem) const {
  if (std::ranges::contains(git_directories_, directory)) return true;
  return is_dot_git(get_basename(directory)) && is_workspace_root(get_parent_directory(directory)) &&
         !filesystem.is_created_by_command(directory);
}

std::optional<DenyReason> FileRules::check_git_paths(std::string_view path, FileChange change,
                                                     const WritableRoot& root,
                                                     FilesystemView& filesystem) const {
  const auto is_repository = [&](std::string_view directory) {
    return is_dot_git(get_basename(directory)) || is_main_git_directory(directory, filesystem) ||
           filesystem.is_git_directory(directory);
  };
  // Also recognize a linked worktree's git directory by its path, because without `commondir` it no longer
  // has the layout of a git directory.
  const auto is_linked_worktree_directory = [&](std::string_view directory) {
    const std::string_view parent_directory = get_parent_directory(directory);
    return equals_ignoring_case(get_basename(parent_directory), "worktrees") &&
           is_repository(get_parent_directory(parent_directory));
  };
  std::string_view owner_directory;  // The worktree of the outermost `.git` in the writable root.
  for (const std::string_view name : split(path, '/')) {
    const std::string_view current_path = path.substr(0, name.data() + name.size() - path.data());
    const std::string_view directory = get_parent_directory(current_path);
    const auto make_reason = [&](RuleId id, const char* rule,
                                 DenyReason::Kind kind = DenyReason::Kind::rule) {
      return DenyReason{kind, make_protected_decision(id, rule), owner_directory};
    };
    if (is_dot_git(name)) {
      if (owner_directory.empty() && !is_workspace_root(directory)) owner_directory = directory;
      if (current_path != path || change == FileChange::make_directory ||
          change == FileChange::set_directory_attributes)
        continue;
      // uv creates an empty `.git` file in its cache to stop git from searching parent directories.
      if (change == FileChange::write && root.kind == WritableRoot::Kind::cache) continue;
      if (change != FileChange::remove) {
        const bool can_validate_content = change == FileChange::write && directory != project_;
        return make_reason(RuleId::gitfile,
                           "a .git file or symlink sets the location of git's hooks and config",
                           can_validate_content ? DenyReason::Kind::gitfile : DenyReason::Kind::rule);
      }
      if (is_main_git_directory(current_path, filesystem))
        return make_reason(RuleId::git_repository_removal, "the project's repository is protected");
    }
    const GitPart part = classify_git_path(name, get_relative_path(path, current_path), change);
    if (part == GitPart::unprotected) continue;
    // A worktree may be located inside a bare repository's directory.
    if (part == GitPart::symlink && !is_within(directory, root.rule.pattern.literal_prefix()) &&
        !is_special_git_directory_name(name))
      continue;
    const bool adds_no_content =
        change == FileChange::remove || change == FileChange::set_directory_attributes;
    if (adds_no_content && !is_main_git_directory(directory, filesystem)) continue;
    if (!is_repository(directory) && !is_linked_worktree_directory(directory)) continue;
    if (part == GitPart::hooks) return make_reason(RuleId::git_hooks, "git runs its hooks on the host");
    if (part == GitPart::symlink)
      return make_reason(RuleId::git_directory_symlink,
                         "git on the host would write through a symlink in its git directory");
    const bool can_validate_content = current_path == path && change == FileChange::write;
    if (part == GitPart::gitfile) {
      return make_reason(RuleId::gitfile, "this file sets the location of git's hooks and config",
                         can_validate_content ? DenyReason::Kind::gitfile : DenyReason::Kind::rule);
    }
    return make_reason(RuleId::git_config_file,
                       "git's config can name programs, so only `git config` may change it",
                       can_validate_content ? DenyReason::Kind::git_config : DenyReason::Kind::rule);
  }
  return std::nullopt;
}

}  // namespace cordon
