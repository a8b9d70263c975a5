// Tells the user when a command has removed or overwritten content that git cannot bring back.
#pragma once

#include <optional>
#include <string>

#include "journal/project_journal.h"

namespace cordon::journal {

// Returns the report's line, if `changes` call for one. Paths are shown relative to `working_directory`.
std::optional<std::string> describe_lost_content(const ProjectJournal& journal, EntryId id,
                                                 const Changes& changes, std::string_view working_directory);

// Returns `path` relative to `directory` if it is below it.
std::string get_display_path(std::string_view path, std::string_view directory);

}  // namespace cordon::journal
