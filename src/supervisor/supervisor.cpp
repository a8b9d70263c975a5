#include "supervisor/supervisor.h"

#include "base/exit_status.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/poller.h"
#include "base/spawn.h"
#include "base/standard_streams.h"
#include "policy/build_policy.h"
#include "policy/fs/host_files.h"
#include "prompt/terminal_prompter.h"
#include "sandbox/preflight_checks.h"
#include "supervisor/command_log.h"
#include "supervisor/network_service.h"

namespace cordon {
namespace {

void forward_signal(Sandbox& sandbox, NetworkService& network, JobControl& job_control) {
  const int signal_number = job_control.take_signal();
  if (signal_number == 0) return;
  if (signal_number != SIGWINCH) network.cancel_prompts();
  sandbox.send_signal(signal_number);
}

// Returns the command's wait status if it has exited.
std::optional<int> handle_sandbox_event(Sandbox& sandbox, const NetworkService& network,
                                        JobControl& job_control,
                                        const NetworkService::DenialHandler& on_denial) {
  using enum Sandbox::Event::Kind;
  const Sandbox::Event event = sandbox.receive_event();
  if (event.kind == ended) return event.status;
  if (event.denial) on_denial(*event.denial);
  if (event.kind == terminal_requested) job_control.reclaim_terminal();
  if (event.kind == stopped && !network.is_prompting() && sandbox.is_command_stopped())
    job_control.mirror_stop(event.status, sandbox.event_fd());
  return std::nullopt;
}

// Returns the command's wait status.
int supervise_command(Sandbox& sandbox, NetworkService& network, JobControl& job_control,
                      LimitEnforcer& limits, CommandLog& log,
                      const NetworkService::DenialHandler& on_denial) {
  std::optional<int> status;
  Poller poller;
  while (!status) {
    network.watch(poller);
    poller.watch_readable(job_control.signal_fd(), [&] { forward_signal(sandbox, network, job_control); });
    poller.watch_readable(sandbox.event_fd(),
                          [&] { status = handle_sandbox_event(sandbox, network, job_control, on_denial); });
    poller.wait_and_dispatch(sandbox.is_cleaning_up() ? Poller::kNoTimeout
                                                      : log.limit_poll_timeout(limits.get_poll_timeout()));
    if (status || sandbox.is_cleaning_up()) continue;
    log.watch_disk();
    limits.enforce_limits({sandbox.processes(), sandbox.root_pid()});
    if (limits.was_exceeded()) network.cancel_prompts();
  }
  return *status;
}

journal::CommandStarted describe_command(const Settings& settings, const RunRequest& request) {
  if (request.undo == nullptr)
    return {0, format_command_line(request.arguments), settings.directories.working};
  return {0, request.undo->command_line, settings.directories.working, request.undo->target};
}

}  // namespace

Strings resolve_events_path(const Settings& settings, const RunRequest& request) {
  if (request.events_file.empty()) return {};
  return {resolve_path(join_path(settings.directories.working, request.events_file)).real_path};
}

void open_events_file(const Policy& policy, const RunRequest& request, Report& report) {
  if (request.events_file.empty()) return;
  report.set_events_file(
      open_for_appending(policy.files, join_path(policy.settings.directories.working, request.events_file)));
}

CommandResult run_in_sandbox(std::unique_ptr<Sandbox> unbuilt_sandbox, const Settings& settings,
                             const RunRequest& request, JobControl& job_control, LimitEnforcer& limits,
                             Report& report) {
  Sandbox& sandbox = *unbuilt_sandbox;
  const Policy policy = build_policy(settings, resolve_events_path(settings, request));
  open_events_file(policy, request, report);
  Command command = job_control.make_command(request.arguments);
  command.control_group = limits.control_group_fd();
  for (const int fd : request.passed_fds) check_inherited_fd(fd, format_text("/dev/fd/{}", fd));
  command.passed_fds = request.passed_fds;
  if (request.undo != nullptr) command.undo_exemptions = &request.undo->exemptions;
  TlsProxyProcess tls_proxy(policy, get_process_environment(), [&] {
    return request.prompter ? request.prompter->is_available() : TerminalPrompter(Fd()).is_available();
  });
  command.interception_artifacts = tls_proxy.artifacts();
  sandbox.build(policy, command);
  const std::unique_ptr<CommandLog> log = CommandLog::create(policy);
  CommandLog::EntryId entry = CommandLog::kNoEntry;
  const NetworkService::DenialHandler on_denial = [&](const Denial& denial) {
    report.add_denial(denial);
    log->add_denial(entry, denial);
  };
  NetworkService network(policy, std::move(sandbox.listeners), std::move(sandbox.broker_channel),
                         sandbox.processes().duplicate(), sandbox.root_pid(), on_denial, request.prompter);
  network.on_connection = [&](const Target& target, CommandId) { log->add_host(entry, target); };
  sandbox.on_segment_opened = [&](message::SegmentOpened& segment) { log->add_segment(entry, segment); };
  network.attach_tls_proxy(tls_proxy);
  network.set_update_source(request.host_updates);
  sandbox.on_ssh_client = [&](const Fd& client, CommandId id) {
    network.key_service().serve_client(client, id);
  };
  sandbox.on_notice = [&](const Notice& notice) { report.add_notice(notice.text); };
  sandbox.provenance().enforce_rejected_updates();
  sandbox.start();
  if (request.releases_streams) release_standard_streams();
  entry = log->begin_entry(describe_command(settings, request));
  const int status =
      limits.adjust_wait_status(supervise_command(sandbox, network, job_control, limits, *log, on_denial));
  std::vector<RejectedFileUpdate> rejected_updates = sandbox.provenance().take_rejected_updates({});
  for (Notice& notice : network.finish()) report.add_notice(std::move(notice.text));
  for (std::string& notice : limits.get_notices()) report.add_notice(std::move(notice));
  log->mark_closed("");
  for (std::string& notice : log->finish_entry(entry, to_exit_status(status)))
    report.add_notice(std::move(notice));
  return {status, std::move(rejected_updates)};
}

}  // namespace cordon
