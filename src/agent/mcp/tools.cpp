#include "agent/mcp/tools.h"

#include "agent/command_prompt.h"
#include "agent/mcp/journal_tools.h"
#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "settings/config/config.h"

namespace cordon::mcp {
namespace {

template <typename Step>
void run_and_report_error(const Request& request, Step step) {
  try {
    step();
  } catch (const Error& error) {
    send_result(request, build_tool_result("", {error.what()}, true));
  }
}

}  // namespace

bool Tools::call_tool(const Request& request, const std::string& tool, const Json& arguments) {
  bool is_known = true;
  run_and_report_error(request, [&] {
    if (tool == kOutputTool) return jobs_.read_job(request, JobArguments(arguments));
    if (tool == kStopTool) return jobs_.stop_job(request, JobArguments(arguments));
    if (tool != kBashTool) {
      const auto load_current_settings = [this] {
        return load_settings(options_.directories, options_.settings);
      };
      is_known = call_journal_tool(request, tool, arguments, load_current_settings, prompts_);
      return;
    }
    BashArguments bash(arguments);
    bash.call.directory = update_working_directory();
    run_bash(request, bash, Consent::none);
  });
  return is_known;
}

// The previous command chose the path, so its symlinks are resolved before any decision depends on it.
const std::string& Tools::update_working_directory() {
  if (const auto new_directory = jobs_.take_new_directory()) {
    directory_ = options_.directories.working;
    directory_ = resolve_path(*new_directory).real_path;
  }
  return directory_;
}

// Reloads the settings on each call, including after a prompt, which may have been pending for a long time.
void Tools::run_bash(const Request& request, const BashArguments& arguments, Consent consent,
                     bool sandbox_can_start) {
  const Settings settings = load_settings(options_.directories, options_.settings);
  const BashDecision decision = decide_call(settings, arguments.call, sandbox_can_start);
  if (decision.action == PermissionAction::deny) throw Error(format_not_run_message(decision));
  const bool is_confined = decision.execution_mode == ExecutionMode::confined;
  if (!is_confined) reject_sandbox_only_limits(options_.limits);
  const HostLaunch launch =
      is_confined ? HostLaunch() : prepare_host_launch(settings, decision, arguments.call);
  if (decision.action == PermissionAction::ask &&
      consent != (is_confined ? Consent::confined : Consent::unconfined)) {
    return request_consent(request, arguments, decision, launch.warnings, sandbox_can_start);
  }

  jobs_.reserve_slot();
  if (!is_confined) {
    // Resets the directory; otherwise every later command would start there and fail too.
    if (access(arguments.call.directory.c_str(), X_OK) != 0) {
      directory_ = options_.directories.working;
      fail("not run: {} cannot be entered outside the sandbox; the next command starts in {}",
           arguments.call.directory, directory_);
    }
    return jobs_.add_job(std::make_unique<Job>(arguments, launch), request, arguments, {});
  }
  const bool can_prompt = request.can_elicit && !(request.is_stateless && arguments.in_background);
  try {
    const Job::SandboxOptions sandbox_options{
        get_session(settings), settings, format_retry_advice(settings, decision, kDisableSandboxArgument),
        options_.limits, can_prompt};
    jobs_.add_job(std::make_unique<Job>(arguments, sandbox_options), request, arguments,
                  get_settings_notices(settings));
  } catch (const HostUnsupported&) {
    if (SandboxConfig(settings).fails_if_unavailable()) throw;
    run_bash(request, arguments, Consent::none, false);
  }
}

void Tools::request_consent(const Request& request, const BashArguments& arguments,
                            const BashDecision& decision, const Strings& warnings, bool sandbox_can_start) {
  if (!request.can_elicit)
    throw Error(format_not_run_message(decision, "this client cannot prompt the user"));
  const ChoicePrompt prompt{join(format_command_prompt(arguments.call.line, decision, warnings), "\n"),
                            {"no", "yes"}};
  prompts_.send_prompt(
      request, prompt, [=, this](const Request& current_request, const std::optional<std::string>& choice) {
        run_and_report_error(current_request, [&] {
          if (!choice) throw Error(format_not_run_message(decision, "the client did not answer the prompt"));
          if (choice != "yes") fail("not run: the user declined");
          run_bash(
              current_request, arguments,
              decision.execution_mode == ExecutionMode::confined ? Consent::confined : Consent::unconfined,
              sandbox_can_start);
        });
      });
}

const Session& Tools::get_session(const Settings& settings) {
  if (!session_) return session_.emplace(settings, "", get_cordon_path());
  session_->set_settings(settings);
  return *session_;
}

}  // namespace cordon::mcp
