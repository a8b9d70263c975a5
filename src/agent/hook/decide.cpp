#include "agent/hook/decide.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "agent/bash_tool.h"
#include "agent/command_prompt.h"
#include "agent/hook/file_tools.h"
#include "agent/hook/stored_call.h"
#include "agent/json_fields.h"
#include "base/files.h"
#include "base/format.h"
#include "base/installation.h"
#include "base/word_list.h"
#include "session/client.h"
#include "settings/base_directories.h"
#include "settings/config/config.h"
#include "settings/overrides.h"

namespace cordon::hook {
namespace {

constexpr std::string_view kDisableSandboxArgument = "dangerouslyDisableSandbox";

// Subagents use their conversation's session_id, and so share its session.
std::string get_session_name(const Json& event) {
  constexpr size_t kMaxIdLength = 48;
  const std::string& id = get_string_member(event, "session_id");
  const auto is_safe_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (id.empty() || id.size() > kMaxIdLength || !std::ranges::all_of(id, is_safe_character)) {
    fail("session_id must be 1 to {} letters, digits, dashes and underscores", kMaxIdLength);
  }
  return "claude-" + id;
}

// Uses CLAUDE_PROJECT_DIR. The event's cwd follows the model's `cd`, so it must not determine the writable
// roots.
BaseDirectories find_project_directories() {
  const char* project = getenv("CLAUDE_PROJECT_DIR");
  if (project == nullptr || project[0] != '/')
    fail("CLAUDE_PROJECT_DIR must be the project's absolute path; Claude Code sets it for its hooks");
  return find_base_directories(resolve_path(project).real_path);
}

// The user changes the permission mode inside Claude Code, and no settings file records the change.
void add_permission_mode(const Json& event, CommandLineSettings& options) {
  const std::string& mode = get_json_member(event, "permission_mode").text;
  if (!has_word("default acceptEdits plan dontAsk auto bypassPermissions", mode)) return;
  options.options.push_back({Key::default_mode, mode, {Source::command_line, "Claude Code's mode"}});
}

// Returns cordon's arguments for running `call`, without the program name.
Strings build_run_arguments(const Json& event, const Settings& settings, const BashCall& call,
                            bool is_confined, Strings hook_arguments) {
  hook_arguments.insert(hook_arguments.end(),
                        {"--run", is_confined ? "inside" : "outside", "--conversation",
                         get_session_name(event), "--project", settings.directories.working});
  if (!is_confined) hook_arguments.insert(hook_arguments.end(), {"--folder", call.directory});
  // A leading space prevents a line that is empty or starts with a dash from being misparsed.
  hook_arguments.insert(
      hook_arguments.end(),
      {"-c", call.line.empty() || call.line.starts_with('-') ? " " + call.line : call.line});
  return hook_arguments;
}

std::string format_sourcing_command(const Strings& arguments) {
  std::string command = format_text(". {} {}", quote_shell_word(get_helper_path("hook-run.sh")),
                                    quote_shell_word(get_cordon_path()));
  for (const std::string& argument : arguments) command += " " + quote_shell_word(argument);
  return command;
}

// Returns `line` as a shell word for auto mode's review, or nullopt if it is too long. Claude Code keeps a
// command in its sandbox if the command exceeds 10,000 characters or contains an expansion, even a quoted
// one.
std::optional<std::string> format_for_review(std::string_view line) {
  constexpr size_t kMaxLength = 9000;
  std::string word = "' ";
  for (const unsigned char c : line) {
    const bool is_safe_character =
        std::isalnum(c) != 0 || has_character(" -_./:,;&|>+@\"*?", static_cast<char>(c));
    word += is_safe_character ? std::string(1, static_cast<char>(c)) : format_text("%{:02X}", c);
  }
  return word.size() <= kMaxLength ? std::optional(word + "'") : std::nullopt;
}

// sandbox.enabled also enables Claude Code's built-in sandbox, inside which cordon cannot start.
bool is_claude_sandbox_enabled(const Config& config) {
  return config.sandbox.find_enabled_setting() && config.sandbox.is_enabled();
}

// In auto mode an "allow" would skip Claude Code's review of the command. Only the user's explicit auto-allow
// setting may do that, because project settings need no trust to repeat cordon's default.
bool is_auto_review_enabled(const Json& event, const Config& config) {
  return get_json_member(event, "permission_mode").text == "auto" &&
         !config.permissions.is_auto_allow_explicit();
}

Json build_updated_input(Json input, const std::string& command, bool disables_claude_sandbox) {
  std::erase_if(input.items, [](const Json& item) {
    return item.key == "command" || item.key == kDisableSandboxArgument;
  });
  input.add_member("command", Json::string(command));
  if (disables_claude_sandbox) input.add_member(std::string(kDisableSandboxArgument), Json::boolean(true));
  return input;
}

BashCall parse_bash_call(const Json& event, const Json& input) {
  const std::string& directory = get_string_member(event, "cwd");
  if (!directory.starts_with('/')) fail("cwd must be an absolute path");
  BashCall call{.line = get_string_member(input, "command"),
                .requests_unsandboxed = get_boolean_member(input, kDisableSandboxArgument),
                .directory = resolve_path(directory).real_path,
                .arguments = list_tool_arguments(input)};
  if (call.line.contains('\0')) fail("the command has a NUL character");
  return call;
}

std::optional<Json> decide_command(const Json& event, const Json& input, Settings settings,
                                   const Strings& hook_arguments) {
  const BashCall call = parse_bash_call(event, input);
  const bool is_reviewed = is_auto_review_enabled(event, settings);
  // For a confined command line, the review replaces the regular permission flow.
  if (is_reviewed) reset_auto_allow(settings);
  BashDecision decision = check_call(settings, call);
  const bool is_confined = decision.execution_mode == ExecutionMode::confined;

  Json output = Json::object();
  if (decision.action != PermissionAction::deny && decision.execution_mode != ExecutionMode::no_sandbox) {
    const Strings arguments = build_run_arguments(event, settings, call, is_confined, hook_arguments);
    if (!needs_exclusion(settings)) {
      output.add_member("updatedInput", build_updated_input(input, format_sourcing_command(arguments),
                                                            is_claude_sandbox_enabled(settings)));
    } else {
      std::string command = format_text("{} hook --call {}", quote_shell_word(get_cordon_path()),
                                        store_call(settings.directories, get_session_name(event), arguments));
      if (const auto review_argument = is_reviewed ? format_for_review(call.line) : std::nullopt) {
        command += " -c " + *review_argument;
      } else if (is_reviewed && decision.action == PermissionAction::allow) {
        decision = {PermissionAction::ask, decision.execution_mode,
                    "the line is too long to show to auto mode's review"};
      }
      output.add_member("updatedInput", build_updated_input(input, command, false));
    }
  }
  if (is_reviewed && decision.action == PermissionAction::allow)
    return output.items.empty() ? std::nullopt : std::optional(output);

  std::string reason = "cordon: " + escape_unprintable(decision.action == PermissionAction::deny
                                                           ? format_not_run_message(decision)
                                                           : decision.reason);
  if (decision.action == PermissionAction::ask) {
    const Strings warnings = is_confined ? Strings() : prepare_host_launch(settings, decision, call).warnings;
    reason = join(format_command_prompt(call.line, decision, warnings), "\n");
  }
  output.add_member("permissionDecision", Json::string(get_action_name(decision.action)));
  output.add_member("permissionDecisionReason", Json::string(reason));
  return output;
}

// A skill's injected command fires no PreToolUse event, and PreSkillShellCommand cannot rewrite it. The
// command is therefore blocked with a reason that replaces its output, and the model runs it through the Bash
// tool. Claude Code does the same in auto mode for a command that needs review.
std::optional<Json> redirect_skill_command(const Json& event, const Json& input, const Settings& settings) {
  // Claude Code truncates the reason at about 500 characters and joins its lines.
  constexpr size_t kMaxQuotedLength = 350;
  const BashCall call = parse_bash_call(event, input);
  const BashDecision decision = check_call(settings, call);
  // Without a sandbox there is nothing to confine, and Claude Code has already applied its rules.
  if (decision.execution_mode == ExecutionMode::no_sandbox && decision.action != PermissionAction::deny)
    return std::nullopt;
  const bool can_quote_whole =
      call.line.size() <= kMaxQuotedLength && escape_unprintable(call.line) == call.line;
  std::string reason = "cordon: to get this output from inside the sandbox, ";
  reason += can_quote_whole
                ? "run this with the Bash tool first: " + call.line
                : "read this command in the skill's file and run it with the Bash tool first. It starts: " +
                      escape_unprintable(call.line).substr(0, kMaxQuotedLength);
  if (decision.action == PermissionAction::deny)
    reason = "cordon: " + escape_unprintable(format_not_run_message(decision));
  return Json::object(
      {{"permissionDecision", Json::string("deny")}, {"permissionDecisionReason", Json::string(reason)}});
}

// Cursor and Grok also load hooks from Claude Code's settings files, and send events in different formats.
bool is_from_other_agent(const Json& event) {
  const std::string& name = get_json_member(event, "hook_event_name").text;
  return is_present(get_json_member(event, "cursor_version")) || name == "preToolUse" ||
         name == "sessionEnd" || (name.empty() && is_present(get_json_member(event, "hookEventName")));
}

// Handles PermissionRequest, in which Claude Code asks whether a command may bypass its built-in sandbox.
// Approves only if the command is, byte for byte, the confined rewrite of a line that needs no prompt.
std::optional<Json> approve_sandbox_bypass(const Json& event, const Json& input, const Settings& settings,
                                           const Strings& hook_arguments) {
  BashCall call = parse_bash_call(event, input);
  if (!is_claude_sandbox_enabled(settings) || !call.requests_unsandboxed ||
      is_auto_review_enabled(event, settings))
    return std::nullopt;
  const std::string command = std::move(call.line);
  const Script script = split_script(command);
  if (script.commands.empty() || script.commands[0].words.empty()) return std::nullopt;
  call = {
      .line = script.commands[0].words.back().text, .directory = call.directory, .arguments = call.arguments};
  const BashDecision decision = decide_call(settings, call, true);
  if (decision.action != PermissionAction::allow || decision.execution_mode != ExecutionMode::confined ||
      format_sourcing_command(build_run_arguments(event, settings, call, true, hook_arguments)) != command) {
    return std::nullopt;
  }
  return Json::object({{"decision", Json::object({{"behavior", Json::string("allow")}})}});
}

// A file tool is not confined, so no error here is a reason to block it.
std::optional<Json> decide_file_tool(const Json& event, const CommandLineSettings& options) try {
  const std::optional<std::string> path = find_temp_path(event);
  if (!path) return std::nullopt;
  return redirect_file_tool(event, *path, get_session_name(event), find_project_directories(), options);
} catch (const Error& error) {
  print_error(error.what());
  return std::nullopt;
}

std::optional<Json> wrap_hook_output(std::optional<Json> output, const std::string& event_name) {
  if (!output) return std::nullopt;
  output->add_member("hookEventName", Json::string(event_name));
  return Json::object({{"hookSpecificOutput", *output}});
}

}  // namespace

bool needs_exclusion(const Settings& settings) {
  if (!is_claude_sandbox_enabled(settings)) return false;
  // Claude Code applies its rules to the rewritten call, so a rule on dangerouslyDisableSandbox would match
  // every command.
  const auto restricts_retries = [&](BashRuleList list) {
    return BashRules(settings, list).find_argument_match({{std::string(kDisableSandboxArgument), "true"}}) !=
           nullptr;
  };
  return !PermissionConfig(settings).allows_unsandboxed_commands() || restricts_retries(BashRuleList::deny) ||
         restricts_retries(BashRuleList::ask);
}

std::optional<Json> handle_event(const Json& event, CommandLineSettings options,
                                 const Strings& hook_arguments) {
  // An empty object makes no decision. Cursor can treat empty output as a failure.
  if (is_from_other_agent(event)) return Json::object();
  // Codex sends the same events, but runs the original command when a hook returns "ask".
  if (is_present(get_json_member(event, "turn_id")))
    fail("this hook is for Claude Code; for Codex, run `cordon hook --install codex`");
  const std::string& name = get_string_member(event, "hook_event_name");
  if (name == "SessionEnd") {
    stop_sessions(get_session_name(event));
    remove_stored_calls(find_base_directories("/"), get_session_name(event));
    return std::nullopt;
  }
  const bool is_pre_tool_use = name == "PreToolUse";
  const bool is_skill_command = name == "PreSkillShellCommand";
  if (!is_pre_tool_use && !is_skill_command && name != "PermissionRequest")
    fail("unsupported hook event {}", name);

  const std::string& tool = get_string_member(event, "tool_name");
  const Json& input = get_json_member(event, "tool_input");
  if (is_pre_tool_use && is_file_tool(tool)) return wrap_hook_output(decide_file_tool(event, options), name);
  if (tool == "PowerShell") fail("PowerShell cannot be confined; use the Bash tool");
  const bool runs_command =
      tool == "Bash" || (tool == "Monitor" && is_present(get_json_member(input, "command")));
  if (!runs_command && !is_skill_command) return std::nullopt;

  add_permission_mode(event, options);
  Settings settings = load_settings(find_project_directories(), options);
  std::optional<Json> output =
      is_pre_tool_use    ? decide_command(event, input, std::move(settings), hook_arguments)
      : is_skill_command ? redirect_skill_command(event, input, settings)
                         : approve_sandbox_bypass(event, input, settings, hook_arguments);
  return wrap_hook_output(std::move(output), name);
}

}  // namespace cordon::hook
