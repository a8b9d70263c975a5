// Classifies the paths in a git directory that store the repository's history (see gitrepository-layout(5)),
// and parses refs.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace cordon {

enum class HistoryPart {
  none,
  object,  // A loose object, a pack, a pack index or a Git LFS object.
  ref,
  packed_refs,
  head,
  reflog,       // The only record of older stashes.
  local_state,  // The index and similar files, which users also delete deliberately to repair a repository.
  // Required for git to locate the history: `objects`, `refs`, alternates and a worktree's gitfiles.
  structural,
  directory,  // Any other directory that contains history files.
};

// `path` is relative to the git directory.
HistoryPart classify_history_path(std::string_view path, bool is_directory);

// Returns the object id in `text`, or nullopt if `text` is not a loose, non-symbolic ref.
std::optional<std::string_view> parse_ref_id(std::string_view text);

// Returns the name of the target ref, or nullopt if `text` is not a symbolic ref.
std::optional<std::string_view> parse_symbolic_ref(std::string_view text);

// Returns the ref names in `text`, or nullopt if `text` is not a well-formed packed-refs file.
std::optional<std::set<std::string_view>> parse_packed_ref_names(std::string_view text);

}  // namespace cordon
