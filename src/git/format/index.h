// Parses and edits the entries of git's index (see gitformat-index(5)). Operates on the raw bytes, because
// all other parts of the file must remain as git wrote them.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "base/fd.h"

namespace cordon {

inline constexpr size_t kMaxIndexSize = 1 << 30;

// Returns whether `index` is well-formed and every entry's path is inside the worktree and outside `.git`.
// Git validates a path only when it adds the entry.
bool is_safe_index(std::string_view index, size_t id_size);

// Returns the paths of all entries, or nullopt if `index` is split, is malformed or does not use SHA-1.
std::optional<std::unordered_set<std::string>> parse_index_names(std::string_view index);

// Returns a digest of all that `index` stages, without the stat data. Returns nullopt if `index` is split or
// malformed. The journal stores the result, so the algorithm must not change.
std::optional<std::string> digest_index_entries(std::string_view index);

size_t get_object_id_size(std::string_view config_text);
// Returns the config text of the repository at `git_directory`, which may be a linked worktree's git
// directory.
std::string read_repository_config(const Fd& git_directory);
// Returns that repository's object id size, in bytes.
size_t read_object_id_size(const Fd& git_directory);

struct EditableIndexEntry {
  std::string_view name;
  std::string_view id;  // Raw bytes.
  uint32_t mode;
  bool is_conflicted;  // Edits to a conflicted entry are ignored.
  bool is_skipped;
  // If set, replaces the stat data that git uses to detect changes to the worktree file.
  std::optional<struct stat> new_status;
};

// Calls `edit` for each entry and returns the new index. Returns nullopt if no entry changed, or if `index`
// is split or malformed.
std::optional<std::string> edit_index(std::string_view index, size_t id_size,
                                      const std::function<void(EditableIndexEntry&)>& edit);

// Sets the skip-worktree flag of each non-conflicted entry to the result of `should_skip`, and returns the
// new index. Returns nullopt if no flag changed, or if `parse_index_names` would reject `index`.
std::optional<std::string> set_skip_worktree_flags(
    std::string_view index, const std::function<bool(std::string_view name, bool is_skipped)>& should_skip);

}  // namespace cordon
