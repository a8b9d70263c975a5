// The result of a confined command, for every interface: a dedicated sandbox, a session, the MCP server, the
// hook and libcordon.
#pragma once

#include <vector>

#include "report/event_sink.h"
#include "report/rejected_update_report.h"

namespace cordon {

// Only `finish` returns the exit status, so that no interface can return it and omit the rejected updates.
class [[nodiscard]] CommandResult {
 public:
  // `wait_status` is as from waitpid, after `LimitEnforcer::adjust_wait_status`.
  CommandResult(int wait_status, std::vector<RejectedFileUpdate> rejected_updates)
      : wait_status_(wait_status), rejected_updates_(std::move(rejected_updates)) {}

  // Returns the signal that killed the command, or 0 if the command exited.
  int get_fatal_signal() const;

  // Returns the unescaped lines of a prompt that offers to install the rejected updates, or an empty list. An
  // interface that can prompt calls `install_approved_updates` if the user approves.
  Strings format_update_prompt() const { return rejected_updates_.format_prompt(); }
  Strings list_prompted_paths() const { return rejected_updates_.list_prompted_paths(); }
  void install_updates() { rejected_updates_.install_updates(); }

  // Reports the updates that remain rejected to `sink`. Returns cordon's exit status: 124 after a timeout,
  // 128+N for signal N, else 125 if an update remains rejected, else the command's.
  [[nodiscard]] int finish(EventSink& sink) const;

 private:
  int wait_status_;
  RejectedUpdateReport rejected_updates_;
};

}  // namespace cordon
