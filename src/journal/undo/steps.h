// Orders the steps that perform a set of reversals.
#pragma once

#include "journal/undo/reversal.h"
#include "protocol/undo.h"

namespace cordon::journal {

struct PlannedStep {
  undo::Step step;
  const CombinedChange* saved_change = nullptr;  // For `write_file`: whose blob is the content.
  bool is_exempt = false;                        // It must not run after another step has failed.
};

// `state` must have passed all checks, except for overridable conflicts.
std::vector<PlannedStep> build_steps(const UndoState& state);

}  // namespace cordon::journal
