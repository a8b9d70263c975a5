// An agent's Bash tool: decides whether a command line may run, prompts if required, and runs it.
#pragma once

#include <string>

#include "base/json.h"
#include "permissions/decision.h"
#include "settings/settings.h"
#include "supervisor/run_request.h"

namespace cordon {

struct BashCall {
  std::string line;
  bool requests_unsandboxed = false;
  bool quiet = false;
  std::string directory;    // The real path of the initial directory. Empty means the working directory.
  ToolArguments arguments;  // For rules such as Bash(run_in_background:true).
};

// Returns the scalar members of a tool call's `input`, except "command" and "dangerouslyDisableSandbox".
ToolArguments list_tool_arguments(const Json& input);

// The shell and environment for a command that runs outside the sandbox.
struct HostLaunch {
  std::string bash;
  Strings environment;
  Strings warnings;  // Shown in the approval prompt.
};

// Returns the permission decision for `call`. Assumes that `sandbox_can_start` is correct, and launches
// nothing.
BashDecision decide_call(const Settings& settings, const BashCall& call, bool sandbox_can_start);

// Selects bash and the environment for an unconfined command. If the sandbox is enabled, paths that sandboxed
// commands can write are untrusted and are excluded.
HostLaunch prepare_host_launch(const Settings& settings, const BashDecision& decision, const BashCall& call);

// Throws if `limits` has a memory or process limit, which only the sandbox can enforce.
void reject_sandbox_only_limits(const Limits& limits);

// Returns why a command was denied, or why it needed a prompt that could not be shown because of
// `prompt_error`.
std::string format_not_run_message(const BashDecision& decision, std::string_view prompt_error = "");

// Returns the last line of a denial report. `option` is the caller's name for the option that disables the
// sandbox.
std::string format_retry_advice(const Settings& settings, const BashDecision& decision,
                                std::string_view option);

// Returns the decision for `call` without running the command or prompting.
BashDecision check_call(const Settings& settings, const BashCall& call);

// Returns the exit status of a confined command; an unconfined command replaces this process. Throws if the
// command is denied. `call.line` replaces `request.arguments`.
int run_call(const Settings& settings, const BashCall& call, RunRequest request);

}  // namespace cordon
