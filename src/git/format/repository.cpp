#include "git/format/repository.h"

#include <algorithm>

#include "base/files.h"
#include "base/paths.h"
#include "git/format/gitfile.h"
#include "git/format/layout.h"

namespace cordon {
namespace {

bool has_back_reference(const std::string& git_directory, const std::string& worktree) {
  return resolve_gitfile(git_directory + "/gitdir") == worktree + "/.git";
}

// A `.git` file is part of the worktree, so on its own it could make any of the user's repositories writable.
// Outside the worktree, require evidence in the target, such as the back reference that git writes there.
bool belongs_to_worktree(const std::string& git_directory, const std::string& worktree,
                         const Strings& outer_worktrees) {
  return is_below(git_directory, worktree) || has_back_reference(git_directory, worktree) ||
         std::ranges::any_of(outer_worktrees, [&](const std::string& outer_worktree) {
           return is_below(git_directory, outer_worktree + "/.git") && git_directory.contains("/modules/");
         });
}

}  // namespace

std::optional<Repository> find_repository(std::string_view directory) {
  for (; !get_file_status(join_path(directory, ".git")); directory = get_parent_directory(directory)) {
    if (directory == "/" || is_dot_git(get_basename(directory))) return std::nullopt;
  }
  const std::string git_directory = find_git_directory(directory);
  return Repository{std::string(directory), git_directory, find_common_directory(git_directory)};
}

std::optional<Repository> find_verified_repository(const std::string& worktree,
                                                   const Strings& outer_worktrees) {
  const std::string dot_git = join_path(worktree, ".git");
  const auto status = get_file_status(dot_git);
  if (!status) return std::nullopt;
  if (S_ISDIR(status->st_mode)) return Repository{worktree, dot_git, dot_git};
  const auto git_directory =
      S_ISLNK(status->st_mode) ? resolve_path(dot_git).real_path : resolve_gitfile(dot_git, kGitfilePrefix);
  if (!git_directory || !belongs_to_worktree(*git_directory, worktree, outer_worktrees) ||
      !get_file_status(*git_directory + "/HEAD"))
    return std::nullopt;
  const std::string common_directory = find_common_directory(*git_directory);
  const bool is_linked = get_parent_directory(*git_directory) == common_directory + "/worktrees" &&
                         get_file_status(common_directory + "/HEAD");
  return Repository{worktree, *git_directory, is_linked ? common_directory : *git_directory};
}

std::string find_git_directory(std::string_view worktree) {
  const std::string dot_git = join_path(worktree, ".git");
  if (auto target = resolve_gitfile(dot_git, kGitfilePrefix)) return std::move(*target);
  return resolve_path(dot_git).real_path;
}

std::string find_common_directory(const std::string& git_directory) {
  return resolve_gitfile(git_directory + "/commondir").value_or(git_directory);
}

std::optional<std::string> find_linked_worktree(const std::string& git_directory) {
  const auto gitfile = resolve_gitfile(git_directory + "/gitdir");
  if (!gitfile) return std::nullopt;
  return std::string(get_parent_directory(*gitfile));
}

std::optional<std::string> find_main_worktree(const std::string& worktree) {
  const auto git_directory = resolve_gitfile(worktree + "/.git", kGitfilePrefix);
  if (!git_directory || !get_parent_directory(*git_directory).ends_with("/.git/worktrees") ||
      !has_back_reference(*git_directory, worktree))
    return std::nullopt;
  return std::string(get_parent_directory(get_parent_directory(get_parent_directory(*git_directory))));
}

}  // namespace cordon
