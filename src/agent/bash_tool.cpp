#include "agent/bash_tool.h"

#include <unistd.h>

#include "agent/command_prompt.h"
#include "agent/sandbox_writable_paths.h"
#include "base/apparmor.h"
#include "base/error.h"
#include "base/format.h"
#include "base/paths.h"
#include "prompt/confirmation.h"
#include "session/run.h"
#include "settings/config/config.h"

namespace cordon {
namespace {

// Prompts if `decision` requires approval. Throws unless the command may run.
void obtain_consent(const BashDecision& decision, const BashCall& call, const Strings& warnings = {}) {
  if (decision.action == PermissionAction::allow) return;
  if (decision.action == PermissionAction::deny) throw Error(format_not_run_message(decision));
  const std::optional<bool> answer =
      confirm_on_terminal(format_command_prompt(call.line, decision, warnings));
  if (!answer) throw Error(format_not_run_message(decision, "there is no terminal for the prompt"));
  if (!*answer) fail("not run: the user declined");
}

// There is no supervisor outside the sandbox, so timeout(1) enforces the timeout.
Strings build_timeout_prefix(const Settings& settings, const Limits& limits) {
  reject_sandbox_only_limits(limits);
  if (limits.timeout.count() == 0) return {};
  const auto program = SandboxWritablePaths(settings).find_safe_program("timeout");
  if (!program) fail("not run: outside the sandbox, --timeout requires the program `timeout`");
  Strings prefix{*program, "--kill-after=2"};
  // In a separate process group, the command could not read from the terminal.
  if (isatty(STDIN_FILENO) != 0) prefix.emplace_back("--foreground");
  prefix.push_back(format_text("{}.{:03}", limits.timeout.count() / 1000, limits.timeout.count() % 1000));
  return prefix;
}

[[noreturn]] void run_on_host(const Settings& settings, const BashDecision& decision, const BashCall& call,
                              const Limits& limits) {
  const HostLaunch launch = prepare_host_launch(settings, decision, call);
  Strings arguments =
      decision.action == PermissionAction::deny ? Strings() : build_timeout_prefix(settings, limits);
  obtain_consent(decision, call, launch.warnings);
  Strings shell_arguments = make_bash_arguments(call.line);
  const std::string program = arguments.empty() ? launch.bash : arguments[0];
  if (!arguments.empty()) shell_arguments[0] = launch.bash;
  arguments.insert(arguments.end(), shell_arguments.begin(), shell_arguments.end());
  leave_apparmor_profile_on_exec();
  execvpe(program.c_str(), to_c_strings(arguments).data(), to_c_strings(launch.environment).data());
  fail_errno("run", program);
}

}  // namespace

ToolArguments list_tool_arguments(const Json& input) {
  ToolArguments arguments;
  for (const Json& member : input.items) {
    const bool is_scalar = member.type == Json::Type::string || member.type == Json::Type::number ||
                           member.type == Json::Type::boolean;
    if (is_scalar && member.key != "command" && member.key != "dangerouslyDisableSandbox")
      arguments.emplace_back(member.key, member.text);
  }
  return arguments;
}

BashDecision decide_call(const Settings& settings, const BashCall& call, bool sandbox_can_start) {
  const bool has_changed_directory =
      !call.directory.empty() && call.directory != settings.directories.working;
  const auto find_writable_program = [&](const Script& script) -> std::optional<std::string> {
    // Outside the working directory, as in the temp directory, the files that git and other tools execute are
    // not protected.
    if (has_changed_directory && !is_within(call.directory, settings.directories.working))
      return "the directory " + call.directory;
    return SandboxWritablePaths(settings, call.directory).find_writable_program(script);
  };
  const BashRequest request{call.line, call.requests_unsandboxed, sandbox_can_start, find_writable_program,
                            call.arguments};
  if (!has_changed_directory) return decide_bash_request(settings, request);
  Settings adjusted_settings = settings;
  adjusted_settings.directories.working = call.directory;
  return decide_bash_request(adjusted_settings, request);
}

HostLaunch prepare_host_launch(const Settings& settings, const BashDecision& decision, const BashCall& call) {
  if (decision.execution_mode == ExecutionMode::no_sandbox || decision.action == PermissionAction::deny)
    return {"bash", from_c_strings(environ)};
  const SandboxWritablePaths writable_paths(settings, call.directory);
  const auto bash = writable_paths.find_safe_program("bash");
  if (!bash) fail("not run: found no bash outside the paths that sandboxed commands can write");
  Strings dropped;
  HostLaunch launch{*bash, writable_paths.sanitize_environment(dropped)};
  if (!dropped.empty())
    launch.warnings.push_back("removed from the environment, because sandboxed commands can write there: " +
                              join(dropped, ", "));
  if (decision.action == PermissionAction::allow) return launch;
  if (const auto program = writable_paths.find_writable_program(split_script(call.line))) {
    launch.warnings.push_back("a sandboxed command could have written " + *program);
  }
  if (!call.directory.empty() && call.directory != settings.directories.working)
    launch.warnings.push_back("it runs in " + call.directory);
  return launch;
}

void reject_sandbox_only_limits(const Limits& limits) {
  if (limits.memory != 0 || limits.processes != 0) {
    fail(
        "not run: it would run outside the sandbox, where limits on memory and processes cannot be enforced");
  }
}

std::string format_not_run_message(const BashDecision& decision, std::string_view prompt_error) {
  const std::string remedy = decision.remedy.empty() ? "" : "; " + decision.remedy;
  if (decision.action == PermissionAction::deny) return format_text("not run: {}{}", decision.reason, remedy);
  return format_text("not run: {}, and {}{}", decision.reason, prompt_error,
                     remedy.empty() ? "; ask the user to run it" : remedy);
}

std::string format_retry_advice(const Settings& settings, const BashDecision& decision,
                                std::string_view option) {
  const PermissionConfig permissions(settings);
  const bool is_allowed = permissions.allows_unsandboxed_commands();
  const std::string retry_text =
      is_allowed && permissions.explain_disabled_prompts().empty()
          ? format_text(
                "if the sandbox caused this failure, it can be retried outside with {}, which asks the user",
                option)
          : format_text(
                "a retry outside the sandbox is not available: {}",
                is_allowed ? permissions.explain_disabled_prompts() : "allowUnsandboxedCommands is false");
  return decision.missed_exclusion.empty() ? retry_text : decision.missed_exclusion + "; " + retry_text;
}

BashDecision check_call(const Settings& settings, const BashCall& call) {
  BashDecision decision = decide_call(settings, call, true);
  if (decision.execution_mode != ExecutionMode::confined || SandboxConfig(settings).fails_if_unavailable())
    return decision;
  // Only a real launch proves that the sandbox can start.
  try {
    run_confined(settings, {.arguments = {"true"}, .quiet = true});
  } catch (const HostUnsupported&) {
    return decide_call(settings, call, false);
  } catch (const Error&) {
    return decision;  // `cordon bash` also fails on this error, and never falls back to an unconfined run.
  }
  return decision;
}

int run_call(const Settings& settings, const BashCall& call, RunRequest request) {
  const BashDecision decision = decide_call(settings, call, true);
  if (decision.execution_mode != ExecutionMode::confined)
    run_on_host(settings, decision, call, request.limits);
  obtain_consent(decision, call);
  if (call.requests_unsandboxed && !request.quiet) {
    print_error("ignoring --dangerously-disable-sandbox: allowUnsandboxedCommands is false");
  }
  request.arguments = make_bash_arguments(call.line);
  request.advice_on_denial = format_retry_advice(settings, decision, "--dangerously-disable-sandbox");
  // The unconfined fallback would need the streams.
  request.releases_streams &= SandboxConfig(settings).fails_if_unavailable();
  try {
    return run_confined(settings, request);
  } catch (const HostUnsupported& error) {
    if (SandboxConfig(settings).fails_if_unavailable()) throw;
    // Warns even with --quiet. Approval of a confined run does not cover an unconfined run, so the decision
    // is repeated.
    print_error(format_text("warning: running without a sandbox, because failIfUnavailable is false: {}",
                            error.what()));
    run_on_host(settings, decide_call(settings, call, false), call, request.limits);
  }
}

}  // namespace cordon
