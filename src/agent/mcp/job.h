// One running command, inside or outside the sandbox, with its output and its denial report.
#pragma once

#include <optional>

#include "agent/host_process.h"
#include "agent/mcp/output.h"
#include "agent/mcp/tool_catalog.h"
#include "base/poller.h"
#include "report/report.h"
#include "session/client.h"

namespace cordon::mcp {

using Clock = std::chrono::steady_clock;

// The destructor kills the command if it is still running.
class Job {
 public:
  struct SandboxOptions {
    const Session& session;
    const Settings& settings;
    std::string advice;
    Limits limits;
    bool can_prompt;
  };

  Job(const BashArguments& arguments, const SandboxOptions& sandbox_options);
  Job(const BashArguments& arguments, const HostLaunch& launch);

  // Registers the job's fds. Call before each `Poller::wait`.
  void watch(Poller& poller);
  void stop_if_timed_out();
  Clock::time_point deadline() const { return deadline_; }

  void stop(std::string cause);
  bool has_ended() const { return status_.has_value(); }

  const std::optional<AccessPrompt>& prompt() const { return prompt_; }
  void answer_prompt(const AccessPrompt& prompt, PromptAnswer answer);

  // Returns the prompt about rejected updates, or an empty list. The command has exited by then, but the job
  // ends only when the prompt is answered.
  Strings format_update_prompt() const { return result_ ? result_->format_update_prompt() : Strings(); }
  void answer_update_prompt(bool is_accepted);

  // Returns a tool result with `messages` and the output and notices produced since the previous call.
  Json take_result(Strings messages);

  // Call these after the job has ended. The command's background processes may still write to the pipe.
  std::optional<std::string> get_final_directory() const { return line_.get_final_directory(); }
  Fd release_pipe() { return std::move(pipe_); }

  bool has_denials() const { return report_.shows_denials(has_failed()); }

 private:
  Fd open_pipe();
  void set_deadline(std::optional<Milliseconds> timeout);
  bool read_output();
  void handle_session_event(SessionCommand& command);
  void finish(int status);
  bool has_failed() const { return status_ != 0; }

  ShellWrapper line_;
  Fd pipe_;
  std::optional<SessionCommand> confined_;
  std::optional<HostProcess> unconfined_;
  Milliseconds timeout_{0};
  Clock::time_point deadline_ = Clock::time_point::max();

  OutputBuffer output_;
  std::optional<Settings> settings_;  // Of a confined job.
  Report report_;
  Strings reported_lines_;
  std::optional<AccessPrompt> prompt_;
  std::optional<CommandResult> result_;  // Set while the prompt about rejected updates is pending.
  std::string stop_cause_;
  std::optional<int> status_;
};

}  // namespace cordon::mcp
