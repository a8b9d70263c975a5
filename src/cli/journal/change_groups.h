// Groups changes for display, so that a large directory takes one line.
#pragma once

#include <string>
#include <vector>

#include "journal/categories.h"

namespace cordon::journal {

struct ChangeGroup {
  std::string directory;  // Empty if the group is one change.
  std::vector<const Change*> changes;

  // Returns a phrase such as "120 files, 3.4 MiB".
  std::string describe_size() const;
};

// Sums up git's files other than refs, each regenerable directory, and each created or removed directory with
// more than `max_file_count` files. A directory that contains one of `expanded_paths` is not summed up.
// The result is sorted by path.
std::vector<ChangeGroup> group_changes(const std::vector<const Change*>& changes, PathClassifier& classifier,
                                       size_t max_file_count, const Strings& expanded_paths);

// Returns the name of the branch, tag or HEAD at `path`, or an empty string.
std::string_view find_ref_name(const PathClassifier& classifier, std::string_view path);

}  // namespace cordon::journal
