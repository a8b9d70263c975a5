// Runs cordon-journal for the MCP server and libcordon. Changes no state of the calling process.
#pragma once

#include <string>

#include "protocol/journal_request.h"
#include "settings/settings.h"

namespace cordon {

struct JournalReply {
  int status;          // As of the subcommand.
  std::string output;  // Standard output and error, merged.
};

// `cordon_path` is that of bin/cordon. Throws if the helper cannot run, or reports an error.
JournalReply call_journal_helper(const std::string& cordon_path, const Settings& settings,
                                 JournalAction action, const JournalOptions& options);

// Returns the path of the helper that is installed with `cordon_path`. Throws on a platform that has none.
std::string find_journal_helper(const std::string& cordon_path);

}  // namespace cordon
