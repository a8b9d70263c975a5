#include "session/run.h"

#include "base/error.h"
#include "base/standard_streams.h"
#include "policy/build_policy.h"
#include "policy/net/socket_warnings.h"
#include "prompt/confirmation.h"
#include "report/command_result.h"
#include "report/report.h"
#include "sandbox/sandbox.h"
#include "session/attached_run.h"
#include "supervisor/command_log.h"
#include "supervisor/job_control.h"
#include "supervisor/limit_enforcer.h"
#include "supervisor/supervisor.h"

namespace cordon {

int run_confined(const Settings& settings, const RunRequest& request) {
  return load_and_run_confined([&] { return settings; }, request);
}

int load_and_run_confined(const std::function<Settings()>& load_settings_callback,
                          const RunRequest& request) {
  reserve_standard_fds();
  const bool is_in_session = !request.session.empty();
  std::unique_ptr<Sandbox> sandbox = is_in_session ? nullptr : std::make_unique<Sandbox>();
  const Settings settings = load_settings_callback();
  Report report(settings, request.arguments, request.advice_on_denial);
  for (const std::string& warning : request.quiet ? Strings() : list_socket_warnings(settings))
    print_error(warning);

  if (is_in_session && !request.events_file.empty()) {
    const Policy policy = build_policy(settings);
    // A session's policy predates this command, so it cannot protect the events file.
    if (!policy.files.is_disabled() &&
        policy.files.check_write(resolve_events_path(settings, request).at(0)).allowed) {
      fail(
          "in a session, the commands could forge events in {}; choose a file outside the writable "
          "directories",
          request.events_file);
    }
    open_events_file(policy, request, report);
  }
  JobControl job_control(is_in_session ? JobControl::Terminal::not_shared : JobControl::Terminal::shared);
  LimitEnforcer limits(is_in_session ? Limits() : request.limits);
  CommandResult result =
      is_in_session ? run_in_session(settings, request, job_control, report)
                    : run_in_sandbox(std::move(sandbox), settings, request, job_control, limits, report);
  if (const Strings prompt = result.format_update_prompt();
      !prompt.empty() && result.get_fatal_signal() == 0 &&
      confirm_on_terminal(prompt, job_control.signal_fd()).value_or(false))
    install_approved_updates(settings, result, report);
  const int exit_status = result.finish(report);
  report.print_lines(exit_status != 0, request.quiet);
  if (request.denials != nullptr) *request.denials = report.denials();
  job_control.mirror_interrupt(result.get_fatal_signal());
  return exit_status;
}

}  // namespace cordon
