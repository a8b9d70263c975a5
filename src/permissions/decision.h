// Decides whether the Bash tool allows, prompts for or denies a command line, and whether the line runs
// confined.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "permissions/bash_rules.h"
#include "settings/config/config.h"
#include "shell/script.h"

namespace cordon {

enum class PermissionAction { allow, ask, deny };

std::string_view get_action_name(PermissionAction action);

enum class ExecutionMode {
  confined,
  excluded,    // Unconfined, by excludedCommands.
  retry,       // Unconfined, by --dangerously-disable-sandbox.
  no_sandbox,  // The sandbox is disabled, or cannot start on this host.
};

struct BashDecision {
  PermissionAction action;
  ExecutionMode execution_mode;
  std::string reason;
  std::string remedy;            // How to avoid the prompt, in the imperative; may be empty.
  std::string missed_exclusion;  // Why the line is confined although excludedCommands matches a part of it.
};

struct BashRequest {
  std::string_view line;
  bool requests_unsandboxed = false;
  bool sandbox_can_start = true;
  // Returns a program in the script that a confined command could have written, if any.
  std::function<std::optional<std::string>(const Script&)> find_writable_program;
  ToolArguments arguments;
};

BashDecision decide_bash_request(const Config& config, const BashRequest& request);

}  // namespace cordon
