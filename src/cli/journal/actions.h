// The actions of cordon-journal, each defined in the file of its name. Each returns the exit status.
#pragma once

#include "journal/project_journal.h"
#include "protocol/journal_request.h"
#include "settings/settings.h"

namespace cordon::journal {

int print_log(const Settings& settings, const JournalOptions& options);
int print_diff(const Settings& settings, const JournalOptions& options);
int run_undo(Settings settings, const JournalOptions& options);

// Throws if no command has run in the project.
ProjectJournal open_existing_journal(const Settings& settings);

// Returns the canonical forms of the user's `paths`. A final symlink stands for itself.
Strings resolve_selected_paths(const Settings& settings, const Strings& paths);

}  // namespace cordon::journal
