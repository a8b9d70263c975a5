#include "session/server/shared_sandbox.h"

#include <algorithm>

#include "base/error.h"
#include "base/exit_status.h"
#include "base/spawn.h"
#include "policy/build_policy.h"
#include "protocol/settings_encoding.h"
#include "report/rejected_update_report.h"
#include "report/report.h"

namespace cordon {

SharedSandbox::SharedSandbox(const std::string& encoded_settings, const Strings& environment)
    : policy_(build_policy(decode_settings(encoded_settings))),
      policy_matcher_(encoded_settings),
      // Any later client may be able to prompt.
      tls_proxy_(policy_, environment, [] { return true; }) {
  sandbox_.build(policy_, {.interception_artifacts = tls_proxy_.artifacts()});
  network_.emplace(
      policy_, std::move(sandbox_.listeners), std::move(sandbox_.broker_channel),
      sandbox_.processes().duplicate(), sandbox_.root_pid(), [this](const Denial& denial) { report(denial); },
      prompt_relay_);
  sandbox_.on_ssh_client = [this](const Fd& client, CommandId id) {
    network_->key_service().serve_client(client, id);
  };
  sandbox_.on_notice = [this](const Notice& notice) { report(notice); };
  sandbox_.on_segment_opened = [this](message::SegmentOpened& segment) {
    log_.add_segment(find_log_entry(segment.command), segment);
  };
  sandbox_.on_segment_closed = [this](const std::string& name) { log_.mark_closed(name); };
  network_->on_connection = [this](const Target& target, CommandId id) {
    log_.add_host(find_log_entry(id), target);
  };
  network_->attach_tls_proxy(tls_proxy_);
  sandbox_.start();
  sandbox_.follow_host(environment, false);  // The first command's PATH need not be the server's.
  raise_soft_limits();  // Only after the launch, since commands inherit the rlimits in effect during it.
}

std::optional<std::string> SharedSandbox::find_restart_reason(const Strings& environment) {
  drain_network_events();
  if (auto cause = network_->get_failure_cause()) return cause;
  for (std::string& error : file_exporter_.import_edits()) start_notices_.push_back({std::move(error)});
  message::RefreshReply reply =
      sandbox_.follow_host(environment, !commands_.empty() || has_background_processes_);
  start_notices_.append_range(reply.notices);
  return reply.restart_reason.empty() ? std::nullopt : std::optional(std::move(reply.restart_reason));
}

ServedCommand* SharedSandbox::find_command(CommandId id) {
  const auto found = std::ranges::find(commands_, id, &ServedCommand::get_id);
  return found == commands_.end() ? nullptr : &*found;
}

CommandLog::EntryId SharedSandbox::find_log_entry(CommandId id) {
  if (id == kUnknownCommand)
    return commands_.size() == 1 ? commands_.front().log_entry : CommandLog::kNoEntry;
  const ServedCommand* command = find_command(id);
  return command != nullptr ? command->log_entry : CommandLog::kNoEntry;
}

CommandIds SharedSandbox::list_running_commands() {
  CommandIds running;
  for (ServedCommand& command : commands_) {
    const CommandId id = command.get_id();
    if (command.is_running()) running.push_back(id);
  }
  return running;
}

void SharedSandbox::add_background_notice(const std::string& text) {
  constexpr size_t kMaxNotices = 10;
  std::string line = std::string(kBackgroundNoticePrefix) + text;
  if (background_notices_.size() < kMaxNotices && !std::ranges::contains(background_notices_, line))
    background_notices_.push_back(std::move(line));
}

void SharedSandbox::report(const Denial& denial) {
  log_.add_denial(find_log_entry(denial.command), denial);
  // Landlock denies a read of a hidden file without identifying the process.
  if (denial.command == kUnknownCommand) {
    for (ServedCommand& command : commands_)
      commands_.size() == 1 ? command.send_denial(denial) : command.send_if_failed(denial);
  } else if (ServedCommand* command = find_command(denial.command)) {
    command->send_denial(denial);
  } else if (!denial.decision.is_routine) {
    add_background_notice(describe_denial(denial, policy_.settings.directories.home));
  }
}

void SharedSandbox::report(const Notice& notice) {
  if (notice.command == kUnknownCommand) return send_to_all_clients(notice);
  ServedCommand* command = find_command(notice.command);
  command != nullptr ? command->send_event(notice) : add_background_notice(notice.text);
}

void SharedSandbox::send_to_all_clients(const session::CommandEvent& event) {
  for (ServedCommand& command : commands_) command.send_event(event);
}

void SharedSandbox::flush_background_work() {
  CommandIds unfinished;
  for (ServedCommand& command : commands_) unfinished.push_back(command.get_id());
  for (const Denial& denial : sandbox_.flush(unfinished)) report(denial);
  log_.finish_background_segments();
}

void SharedSandbox::start_command(session::ServerChannel client, const session::RunCommand& request,
                                  std::string command_line, Program program) {
  // Flush first, so that earlier denials of other processes are not attributed to this command.
  if (sandbox_.has_pending_denials() || !commands_.empty() || has_background_processes_)
    flush_background_work();
  sandbox_.provenance().enforce_rejected_updates();
  journal::CommandStarted start{0, std::move(command_line), program.working_directory};
  commands_.emplace_back(std::move(client), sandbox_, request, std::move(program));
  // While the command starts, so that it does not wait for the disk.
  commands_.back().log_entry = log_.begin_entry(std::move(start));
  for (const Notice& notice : std::exchange(start_notices_, {})) commands_.back().send_event(notice);
}

void SharedSandbox::watch(Poller& poller) {
  poller.watch_readable(sandbox_.event_fd(), [this] { handle_sandbox_event(); });
  poller.watch_readable(prompt_relay_->fd(), [this] {
    active_prompt_ = prompt_relay_->take_prompt();
    prompted_command_ = nullptr;
  });
  for (ServedCommand& command : commands_)
    command.watch(poller,
                  [this, &command](const session::AnswerPrompt& reply) { handle_answer(command, reply); });
  network_->watch(poller);
}

int SharedSandbox::get_poll_timeout() const {
  // -1 converts to UINT_MAX, so an infinite timeout compares as the longest.
  auto timeout = static_cast<unsigned>(log_.get_background_timeout_ms());
  for (const ServedCommand& command : commands_) {
    timeout =
        std::min(timeout, static_cast<unsigned>(command.is_finished() ? 0 : command.get_poll_timeout()));
  }
  return commands_.empty() ? static_cast<int>(timeout) : log_.limit_poll_timeout(static_cast<int>(timeout));
}

void SharedSandbox::handle_sandbox_event() {
  const Sandbox::Event event = sandbox_.receive_event();
  if (event.kind == Sandbox::Event::Kind::ended) fail("the sandbox was killed");
  if (event.kind == Sandbox::Event::Kind::stopped) sandbox_.send_signal(SIGCONT);
  if (event.denial) report(*event.denial);
}

// The proxy reports a denial before it rejects the connection, so all of a command's denials are queued when
// it exits.
void SharedSandbox::drain_network_events() {
  constexpr int kMaxDrainedMessages = 1000;
  for (int count = 0; count < kMaxDrainedMessages; ++count) {
    Poller poller;
    network_->watch(poller);
    if (!poller.wait_and_dispatch(0)) return;
  }
}

void SharedSandbox::handle_answer(const ServedCommand& sender, const session::AnswerPrompt& reply) {
  if (&sender != prompted_command_ || active_prompt_ != reply.prompt) return;
  if (const auto value = reply.prompt.get_saved_value(); value && reply.answer == PromptAnswer::always)
    policy_matcher_.record_saved_approval(*value);
  prompt_relay_->send_answer(reply.prompt, reply.answer);
  active_prompt_.reset();
  prompted_command_ = nullptr;
}

// The most recent command is the most likely to have opened the connection.
void SharedSandbox::dispatch_prompt() {
  if (!active_prompt_ || (prompted_command_ != nullptr && prompted_command_->can_prompt())) return;
  if (prompted_command_ != nullptr) prompted_command_->send_event(session::PromptClosed{});
  const auto found =
      std::find_if(commands_.rbegin(), commands_.rend(), std::mem_fn(&ServedCommand::can_prompt));
  prompted_command_ = found == commands_.rend() ? nullptr : &*found;
  if (prompted_command_ != nullptr) return prompted_command_->send_event(*active_prompt_);
  prompt_relay_->send_answer(*active_prompt_, PromptAnswer::unavailable);
  active_prompt_.reset();
}

void SharedSandbox::finish_commands() {
  if (std::ranges::any_of(commands_, &ServedCommand::is_result_pending)) {
    const CommandIds running = list_running_commands();
    for (const Denial& denial : sandbox_.flush(running)) report(denial);
    drain_network_events();
    for (const Notice& notice : network_->take_notices()) report(notice);
    const std::vector<RejectedFileUpdate> rejected_updates =
        sandbox_.provenance().take_rejected_updates(running);
    for (const RejectedFileUpdate& update : rejected_updates) {
      if (find_command(update.command) == nullptr)
        add_background_notice(RejectedUpdateReport({update}).format_notices().at(0));
    }
    for (ServedCommand& command : commands_) {
      if (!command.is_result_pending()) continue;
      for (std::string& line : std::exchange(background_notices_, {}))
        command.send_event(Notice{std::move(line)});
      has_background_processes_ |= command.has_remaining_processes();

      for (std::string& line :
           log_.finish_entry(command.log_entry, to_exit_status(command.get_wait_status())))
        command.send_event(Notice{std::move(line)});
      command.send_result(rejected_updates);
    }
    log_.finish_background_segments();
  }
  commands_.remove_if(std::mem_fn(&ServedCommand::is_finished));
}

void SharedSandbox::update_commands() {
  for (ServedCommand& command : commands_) command.enforce_stop_and_limits();
  if (!commands_.empty()) log_.watch_disk();
  dispatch_prompt();
  finish_commands();
  if (log_.get_background_timeout_ms() == 0) flush_background_work();
}

}  // namespace cordon
