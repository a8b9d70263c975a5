// Classifies the security-relevant names in a git directory (see gitrepository-layout(5)). All comparisons
// are case-insensitive.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file_change.h"

namespace cordon {

enum class GitPart { unprotected, hooks, config, gitfile, symlink };

// Returns the part of a git directory that `change` would affect. `name` is an entry directly in the git
// directory, and `subpath` is the rest of the path.
GitPart classify_git_path(std::string_view name, std::string_view subpath, FileChange change);

bool is_dot_git(std::string_view name);
bool is_rebase_directory(std::string_view name);
bool is_index_name(std::string_view name);

// Returns whether the file `name` lists paths that git reads or writes without validation, or controls how
// such a list is parsed.
bool affects_path_lists(std::string_view name);

// Returns whether git uses an entry called `name` to recognize a repository.
bool is_git_marker(std::string_view name);

// Returns whether git gives a special meaning to the paths under a directory called `name`.
bool is_special_git_directory_name(std::string_view name);

// Matches HEAD, MERGE_HEAD and any other name that ends in HEAD.
bool is_head_name(std::string_view name);

// Returns whether git could store refs at the path. The parameters are those of `classify_git_path`.
bool can_contain_refs(std::string_view name, std::string_view subpath);

// The content of a linked worktree's `commondir` file.
inline constexpr std::string_view kCommondirContent = "../..\n";

// Returns the path that the `.git` file of `worktree` points to, or nullopt if its content `text` is not in
// the form that git writes.
std::optional<std::string> parse_gitfile_target(std::string_view worktree, std::string_view text);

// Returns a gitignore(5) pattern that matches `path` literally.
std::string escape_for_gitignore(std::string_view path);

// Returns whether git would recognize a directory as a repository. `has_entry(name)` reports whether the
// directory contains `name`.
template <typename EntryPredicate>
bool has_git_directory_layout(const EntryPredicate& has_entry) {
  return has_entry("HEAD") && (has_entry("commondir") || (has_entry("objects") && has_entry("refs")));
}

}  // namespace cordon
