// Plans an undo, without changing anything.
#pragma once

#include "journal/undo/steps.h"

namespace cordon::journal {

// Points into the `History` from which it was made.
struct UndoPlan {
  bool can_run = false;
  std::vector<Conflict> conflicts;  // If the plan can run, those that --force has overridden or skipped.
  std::vector<const Change*> reverted_changes;
  bool omits_regenerable = false;  // Some regenerable files have been evicted, so all are left as they are.
  std::vector<PlannedStep> steps;
  Strings exemptions;  // See `Command::undo_exemptions`.
};

// `paths` are canonical. If there are any, only the changes at or below them are reverted.
UndoPlan plan_undo(const ProjectJournal& journal, const Policy& policy, const History& history,
                   const Strings& paths, bool is_forced);

// Returns whether either version of `change` is at or below one of `paths`.
bool is_selected(const Change& change, const Strings& paths);

}  // namespace cordon::journal
