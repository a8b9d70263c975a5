// Performs an undo's plan, through cordon-undo in a sandbox of its own.
#pragma once

#include "journal/undo/plan.h"
#include "supervisor/run_request.h"

namespace cordon::journal {

// Prints each step that fails. Returns whether all succeeded. The process must be single-threaded.
bool perform_plan(const ProjectJournal& journal, const Settings& settings, const UndoPlan& plan,
                  const RunRequest::Undo& undo);

}  // namespace cordon::journal
