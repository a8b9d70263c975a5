// The parameters of one confined run.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/text.h"
#include "journal/records.h"
#include "policy/events.h"
#include "prompt/prompter.h"
#include "supervisor/host_list_updates.h"
#include "supervisor/limits.h"

namespace cordon {

struct RunRequest {
  Strings arguments;  // The program is looked up in PATH inside the sandbox.
  std::string events_file;
  bool quiet = false;
  std::string advice_on_denial;  // The last line of the report, if the command failed after a denial.
  Limits limits;
  std::shared_ptr<Prompter> prompter;  // Prompts for unlisted hosts. If null, prompts use the terminal.
  std::string session;                 // The session name. Empty for a sandbox that ends with the command.
  // The caller no longer needs its stdin and stdout once the command has started.
  bool releases_streams = false;
  HostListUpdates* host_updates = nullptr;  // Supported only without a session.
  std::vector<Denial>* denials = nullptr;   // Receives the report's denials, including routine ones.
  std::vector<int> passed_fds;              // Inherited by the command like the standard streams.

  // Set if the command is cordon-undo.
  struct Undo {
    journal::UndoTarget target;
    std::string command_line;  // For the log.
    Strings exemptions;        // See `Command::undo_exemptions`.
  };
  const Undo* undo = nullptr;
};

}  // namespace cordon
