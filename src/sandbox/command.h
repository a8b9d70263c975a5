// What a sandbox runs, and the state of the caller that the command inherits.
#pragma once

#include <csignal>

#include "base/text.h"

namespace cordon {

struct InterceptionArtifacts;

struct Command {
  Strings arguments;             // Empty for a session, whose commands a `CommandSpawner` starts.
  bool shares_terminal = false;  // The command stays in the caller's process group, for job control.
  // The caller's signal state, from before the supervisor changed it.
  sigset_t signal_mask{};
  bool ignores_sigchld = false;
  int control_group = -1;                                         // See `ResourceGroup::membership_fd`.
  const InterceptionArtifacts* interception_artifacts = nullptr;  // Null unless TLS is inspected.
  std::vector<int> passed_fds;  // The fds beyond the standard streams that stay open.
  // Null unless the command is cordon-undo. Sorted paths that it may change although a built-in rule protects
  // them; see journal/restorable.h.
  const Strings* undo_exemptions = nullptr;
};

}  // namespace cordon
