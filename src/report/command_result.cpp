#include "report/command_result.h"

#include "base/error.h"
#include "base/exit_status.h"

namespace cordon {

int CommandResult::get_fatal_signal() const {
  const int status = wait_status_;  // The macros of macOS take the address of their argument.
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

int CommandResult::finish(EventSink& sink) const {
  for (const Denial& denial : rejected_updates_.get_denials()) sink.add_denial(denial);
  for (std::string& line : rejected_updates_.format_notices()) sink.add_error(std::move(line));
  const int command_status = to_exit_status(wait_status_);
  const bool was_interrupted = command_status == kTimedOutStatus || command_status > kSignalStatusBase;
  return rejected_updates_.has_rejected_updates() && !was_interrupted ? kSandboxErrorStatus : command_status;
}

}  // namespace cordon
