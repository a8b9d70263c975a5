// Git must read a tracked file that may have changed, and fails if the file is hidden. Git therefore gets an
// index in which hidden files have the skip-worktree bit, and those bits are cleared when it writes the index
// back.
#pragma once

#include <map>
#include <string>
#include <unordered_set>

#include "broker/core/access_checker.h"

namespace cordon::broker {

class IndexRewriter {
 public:
  explicit IndexRewriter(const Policy& policy) : policy_(policy) {}

  // Returns the index that git should read instead of `resolved`, or an empty Fd if no rewrite is needed.
  Fd open_rewritten_index(const ResolvedPath& resolved);

  // Call before `from` is renamed over `to`.
  void restore_skip_bits(AccessChecker& checker, const ResolvedPath& from, const ResolvedPath& to);

  bool has_marked(const std::string& path) const { return marked_paths_.contains(path); }

  // Also returns true if the index cannot be parsed.
  bool is_in_index(const std::string& git_directory, const std::string& name);

 private:
  struct IndexState {
    std::string worktree;
    std::string unmarked_fingerprint;  // Of the last version that listed no hidden file.
    bool was_marked = false;
  };
  std::string find_worktree(std::string_view git_directory) const;

  const Policy& policy_;
  std::map<std::string, IndexState> indexes_;
  std::unordered_set<std::string> marked_paths_;
  std::string cached_fingerprint_;
  std::optional<std::unordered_set<std::string>> cached_paths_;
};

}  // namespace cordon::broker
