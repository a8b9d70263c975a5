// The subcommand entry points, each defined in the file of its name or of its group, and their shared
// helpers. Each entry point returns cordon's exit status.
#pragma once

#include <string_view>

#include "cli/command_line.h"
#include "policy/policy.h"
#include "settings/settings.h"
#include "supervisor/run_request.h"

namespace cordon {

int execute_run(const CommandLine& command_line);
int execute_why(const CommandLine& command_line);
int execute_allow(const CommandLine& command_line);
int execute_learn(const CommandLine& command_line);
int execute_log(const CommandLine& command_line);
int execute_diff(const CommandLine& command_line);
int execute_undo(const CommandLine& command_line);
int execute_session(const CommandLine& command_line);
int execute_bash(const CommandLine& command_line);
int execute_check(const CommandLine& command_line);
int execute_panel(const CommandLine& command_line);
int execute_doctor(const CommandLine& command_line);
int execute_config(const CommandLine& command_line);
int execute_trust(const CommandLine& command_line);
int execute_mcp(const CommandLine& command_line);
int execute_hook(const CommandLine& command_line);
int execute_expire_caches(const CommandLine& command_line);
int execute_srt(const CommandLine& command_line);  // Parses its options from `words`.

// The exit status of `cordon hook` after any error. On any other status Claude Code would run the command
// unconfined.
inline constexpr int kBlockingStatus = 2;

enum class TrustPrompt { show, skip };

// Loads the settings and, unless --quiet, prints notices about ignored entries. With `TrustPrompt::show`,
// prompts on the terminal, if there is one, for grants that are neither trusted nor declined.
Settings load_cli_settings(const CommandLine& command_line, TrustPrompt trust_prompt);

// Throws if this process runs inside a sandbox, where `command` could only change the project's private
// files.
void require_outside_sandbox(std::string_view command);

// Like `explain_access`, with the rules that the platform's backend adds.
Denial predict_access(const Policy& policy, Access access, const std::string& target);

// Builds the run request from the options that `run` and `bash` share.
RunRequest build_run_request(const CommandLine& command_line);

// Writes `line` to stdout, escaped as by `print_error`. Throws on a write error.
void print_line(std::string_view line);

// Writes `text` to stdout unescaped. Throws on a write error.
void print_text(std::string_view text);

}  // namespace cordon
