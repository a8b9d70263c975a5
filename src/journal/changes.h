// Pure functions on changes, for both one command's list and a combination of several.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "journal/records.h"

namespace cordon::journal {

// Returns the path after the change, or else the one before it.
inline const std::string& get_path(const Change& change) {
  return (change.after ? *change.after : change.before.value()).path;
}

bool is_directory(const std::optional<Version>& version);
bool is_regular_file(const std::optional<Version>& version);

// Returns whether `change` only gives context to others: it records the mtime of a directory whose entries
// may have changed, or an unchanged hard link to a file that has lost another link.
bool is_context(const Change& change);

// Returns whether users count `change`: neither context nor an addition to git's objects.
bool is_listed(const Change& change);

// Returns whether restoring `change` takes its blob.
inline bool needs_blob(const Change& change) {
  return change.has_new_content && is_regular_file(change.before);
}

// Turns a removal and a creation at the same path into one change, which leaves the creation with neither
// version. Then sets `is_moved`.
void merge_and_mark_moves(const std::vector<Change*>& changes);

}  // namespace cordon::journal
