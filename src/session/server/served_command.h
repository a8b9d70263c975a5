// The server's state for one command of a session, which connects its client to its processes.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_set>

#include "base/poller.h"
#include "protocol/session.h"
#include "sandbox/sandbox.h"
#include "supervisor/command_log.h"
#include "supervisor/limit_enforcer.h"

namespace cordon {

class ServedCommand {
 public:
  using AnswerHandler = std::function<void(const session::AnswerPrompt&)>;

  // Accepts `request` and starts `program` in `sandbox`.
  ServedCommand(session::ServerChannel client, Sandbox& sandbox, const session::RunCommand& request,
                Program program);

  // Registers the command's fds. Their handlers throw if the sandbox has failed.
  void watch(Poller& poller, const AnswerHandler& on_answer);
  int get_poll_timeout() const { return status_ ? Poller::kNoTimeout : limits_.get_poll_timeout(); }

  // Kills the command's processes if the client has requested it or a limit is exceeded. Call after each
  // `Poller::dispatch`.
  void enforce_stop_and_limits();

  // Queues `event`, so that a slow client does not block the server.
  void send_event(session::CommandEvent event);
  // Omits duplicates, and denials beyond a maximum count.
  void send_denial(const Denial& denial);

  // For a `denial` that any of several commands may have caused: the client receives it only if this command
  // fails.
  void send_if_failed(const Denial& denial);

  // Returns `kUnknownCommand` until the command has started, and after its result has been sent.
  CommandId get_id();
  bool has_remaining_processes() const { return job_ && job_->has_remaining_processes(); }
  bool can_prompt() const { return can_prompt_ && is_running() && !is_stopping_; }
  bool is_running() const { return !status_; }
  bool is_result_pending() const { return status_ && job_; }
  int get_wait_status() const { return limits_.adjust_wait_status(status_.value()); }
  void send_result(const std::vector<RejectedFileUpdate>& rejected_updates);
  bool is_finished() const { return !job_ && send_queue_.empty(); }

  CommandLog::EntryId log_entry = CommandLog::kNoEntry;

 private:
  std::optional<session::CommandControl> receive_control();
  void handle_client_message(const AnswerHandler& on_answer);
  void poll_job();
  void flush_send_queue();

  session::ServerCommandChannel client_;
  const Fd& processes_;
  bool can_prompt_;
  LimitEnforcer limits_;
  std::optional<Job> job_;
  std::optional<int> status_;
  bool is_stopping_ = false;
  std::vector<Denial> unattributed_denials_;
  std::deque<session::CommandEvent> send_queue_;
  std::unordered_set<std::string> sent_denials_;
};

}  // namespace cordon
