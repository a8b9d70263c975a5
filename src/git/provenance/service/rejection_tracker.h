// Prevents commits made inside a sandbox from undoing an update that was rejected in this run or an earlier
// run.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "git/format/repository.h"
#include "git/provenance/service/skip_worktree_marks.h"

namespace cordon::provenance {

class RejectionTracker {
 public:
  explicit RejectionTracker(std::string state_directory) : state_directory_(std::move(state_directory)) {}

  // `add` and `withdraw` are buffered until the next call of another method, because a checkout may call them
  // thousands of times.
  void add(RejectedUpdate update);
  void withdraw(const std::string& path);  // Call when git has successfully written `path`.

  // Updates the paths in the records of `repository`, which the host may have moved.
  void relocate(const Repository& repository);
  // Makes git skip the rejected updates in the worktree of `git_directory` until `unmark_all` is called.
  void mark(const std::string& git_directory);
  // Removes the marks that `mark` set, and deletes the records of resolved updates.
  void unmark_all();
  void save();

  struct CommitCheck {
    bool would_undo;
    RejectedUpdate update;
  };
  // Checks a write of `text` to the ref at `ref_path`. If the write creates a commit or stash in a worktree
  // with pending updates, returns one of these updates, preferring one that the commit would undo.
  std::optional<CommitCheck> check_ref(const std::string& ref_path, std::string_view text);

 private:
  using Updates = std::vector<RejectedUpdate>;
  // Returns `stored` with the unsaved changes applied, sorted by git directory.
  Updates merge_unsaved(Updates stored) const;
  // Calls `edit` with the merged list and stores the result, under a lock that excludes other provenance
  // services.
  void edit_list(const std::function<void(Updates&)>& edit);
  void apply_marking(Updates& updates, const std::string& git_directory, Marking marking);

  std::string state_directory_;
  // Keyed by path; nullopt for a withdrawn update.
  std::map<std::string, std::optional<RejectedUpdate>> unsaved_;
  std::set<std::string> marked_directories_;
  Fd broker_lock_;
};

}  // namespace cordon::provenance
