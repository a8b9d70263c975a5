// Locates the directories of a git repository. A command or a downloaded archive can supply any gitfile, so
// only the result of `find_verified_repository` may be granted access. All paths are absolute.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace cordon {

struct Repository {
  std::string worktree;
  std::string git_directory;  // The worktree's git directory, which contains its HEAD and index.
  // Contains refs and objects. Differs from `git_directory` in a linked worktree.
  std::string common_directory;
};

// Returns the repository that git would use in `directory`: the nearest one at or above it. Returns nullopt
// if there is none, or if `directory` is inside a `.git` directory.
std::optional<Repository> find_repository(std::string_view directory);

// Returns the repository whose root is the canonical path `worktree`, if its git directories belong to that
// worktree. `outer_worktrees` are the repositories of which it may be a submodule.
std::optional<Repository> find_verified_repository(const std::string& worktree,
                                                   const Strings& outer_worktrees);

// The next three functions each follow one of git's references, without verifying it.

// Returns the canonical path that `worktree`/.git refers to, which need not exist.
std::string find_git_directory(std::string_view worktree);
std::string find_common_directory(const std::string& git_directory);
// Returns the worktree that `git_directory`, a directory under `worktrees`, refers back to.
std::optional<std::string> find_linked_worktree(const std::string& git_directory);

// Returns the main worktree of the linked worktree `worktree`, or nullopt unless git's back reference
// matches.
std::optional<std::string> find_main_worktree(const std::string& worktree);

}  // namespace cordon
