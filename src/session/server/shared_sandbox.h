// A session's sandbox, with its network service and its running commands.
#pragma once

#include <list>
#include <memory>

#include "session/server/file_exporter.h"
#include "session/server/policy_matcher.h"
#include "session/server/prompt_relay.h"
#include "session/server/served_command.h"
#include "supervisor/network_service.h"

namespace cordon {

// An exception from any method means that the sandbox has failed and the session must end.
class SharedSandbox {
 public:
  // `environment` is the first command's, and supplies the values of masked variables.
  SharedSandbox(const std::string& encoded_settings, const Strings& environment);

  // Brings the sandbox up to date for a command with `environment`. Returns a clause that says why the
  // command needs a new sandbox instead, or nullopt if it does not.
  std::optional<std::string> find_restart_reason(const Strings& environment);
  bool adopt_if_equivalent(const std::string& encoded_settings, const Strings& environment) {
    return tls_proxy_.is_current(environment) && policy_matcher_.adopt_if_equivalent(encoded_settings);
  }
  void start_command(session::ServerChannel client, const session::RunCommand& request,
                     std::string command_line, Program program);

  // The server's loop calls `watch` before each `Poller::wait`, and `update_commands` after each
  // `Poller::dispatch`. `update_commands` enforces limits, and sends the prompts and results that are due.
  void watch(Poller& poller);
  int get_poll_timeout() const;
  void update_commands();

  session::FileExported export_file(const session::ExportFile& request) {
    return file_exporter_.export_file(request);
  }

  void send_to_all_clients(const session::CommandEvent& event);
  size_t command_count() const { return commands_.size(); }
  const std::string& working_directory() const { return policy_.settings.directories.working; }

 private:
  ServedCommand* find_command(CommandId id);
  CommandLog::EntryId find_log_entry(CommandId id);
  CommandIds list_running_commands();
  void report(const Denial& denial);
  void report(const Notice& notice);
  void add_background_notice(const std::string& text);
  void handle_sandbox_event();
  void drain_network_events();
  void handle_answer(const ServedCommand& sender, const session::AnswerPrompt& reply);
  void dispatch_prompt();
  void flush_background_work();
  void finish_commands();

  Policy policy_;
  PolicyMatcher policy_matcher_;
  TlsProxyProcess tls_proxy_;
  // Outlives the sandbox, so that it can finish the segments of the last background processes.
  struct ClosingLog {
    std::unique_ptr<CommandLog> log;
    ~ClosingLog() { log->mark_closed(""); }
  } closing_log_{CommandLog::create(policy_)};
  CommandLog& log_ = *closing_log_.log;

  Sandbox sandbox_;
  FileExporter file_exporter_{[this](std::string_view path) { return sandbox_.find_private_file(path); }};
  std::shared_ptr<PromptRelay> prompt_relay_ = std::make_shared<PromptRelay>();
  std::optional<NetworkService> network_;
  std::list<ServedCommand> commands_;
  Strings background_notices_;         // Sent with the result of the next command that exits.
  std::vector<Notice> start_notices_;  // For the next command that starts.
  bool has_background_processes_ = false;
  std::optional<AccessPrompt> active_prompt_;
  ServedCommand* prompted_command_ = nullptr;
};

}  // namespace cordon
