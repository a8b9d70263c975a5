// The planner's state for one undo, which its checks fill in and from which its steps follow. A path is
// either current, as `after.path` is, or original, as `before.path` is. When undo is done, the original paths
// hold.
#pragma once

#include <map>
#include <set>
#include <unordered_set>
#include <vector>

#include "journal/categories.h"
#include "journal/undo/history.h"
#include "policy/policy.h"

namespace cordon::journal {

struct Conflict {
  enum class Kind {
    overridable,  // --force reverts the change anyway.
    skippable,    // --force leaves the path as it is.
    fatal,
  };
  std::string path;
  std::string reason;
  Kind kind;
};

// The reversal of one change.
struct Reversal {
  const CombinedChange* change;
  std::optional<FileState> current;  // At `after.path`.
  bool is_dropped = false;           // Nothing is left to do.
  bool is_as_left = true;            // `current` is as the command left it.
  bool keeps_file = false;           // The current file becomes the original one, by a rename and attributes.
  bool has_occupant = false;         // Another file has taken the original path.
  bool is_exempt = false;            // The original path is protected.

  bool removes_file() const { return current && !keeps_file; }
  bool vacates_path() const { return current && (!keeps_file || change->is_moved); }
  bool creates_file() const { return change->before && !keeps_file; }
  bool fills_path() const { return change->before && (!keeps_file || change->is_moved); }
};

struct UndoState {
  const ProjectJournal& journal;
  const Policy& policy;
  PathClassifier& classifier;
  bool is_whole;  // Every change is reverted.
  bool is_latest;

  std::vector<Reversal> reversals;
  std::map<std::string_view, Reversal*> by_original_path;
  std::unordered_set<std::string_view> vacated_paths;
  std::set<std::string> missing_directories;  // Original paths that something else has removed.
  // For an original path, the current path of the directory, or nullopt if undo creates it.
  std::map<std::string, std::optional<std::string>, std::less<>> directories;
  std::set<std::string> exemptions;
  std::vector<std::pair<const CombinedChange*, Conflict>> conflicts;

  void add_conflict(const Reversal& reversal, std::string reason, Conflict::Kind kind);
};

// Each check may add conflicts. They must run in this order.
void check_current_files(UndoState& state);
void check_original_paths(UndoState& state);
void check_protected_paths(UndoState& state);
void check_refs(UndoState& state);

}  // namespace cordon::journal
