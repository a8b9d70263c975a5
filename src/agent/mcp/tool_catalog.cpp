#include "agent/mcp/tool_catalog.h"

#include <cstdlib>

#include "agent/json_fields.h"
#include "base/word_list.h"

namespace cordon::mcp {
namespace {

constexpr Milliseconds kDefaultTimeout = std::chrono::minutes(2);
constexpr Milliseconds kMaxDuration = std::chrono::hours(24);

constexpr std::string_view kTools = R"json([
  {
    "name": "bash",
    "title": "Run a shell command",
    "description": "Runs a bash command line in a sandbox, and returns its standard output and error, merged. The sandbox lets it write in the project and in $TMPDIR, hides credentials, and allows only approved hosts. The result lists each denied access and how the user can allow it. The working directory, $TMPDIR and background processes persist between calls; variables do not. What a command writes elsewhere in /tmp is private to the sandbox, so save a file in the project or in $TMPDIR if another tool must open it. Standard input is empty. Output over 30,000 bytes is truncated in the middle.",
    "inputSchema": {
      "type": "object",
      "properties": {
        "command": {"type": "string", "description": "The command line."},
        "description": {"type": "string", "description": "What the command does, in a few words."},
        "timeout": {"type": "number", "description": "Milliseconds until the command is killed. Defaults to 120000, or to no timeout with run_in_background."},
        "run_in_background": {"type": "boolean", "description": "Return immediately with an id for bash_output and bash_stop. For servers and long jobs."},
        "dangerouslyDisableSandbox": {"type": "boolean", "description": "Request the user's approval to run the command outside the sandbox. Use only after a result has shown that the sandbox caused a failure."}
      },
      "required": ["command"],
      "additionalProperties": false
    }
  },
  {
    "name": "bash_output",
    "title": "Read a background command's output",
    "description": "Returns what a background command has printed since the last read, and its exit status once it has ended.",
    "inputSchema": {
      "type": "object",
      "properties": {
        "id": {"type": "string", "description": "The id that bash returned."},
        "wait": {"type": "number", "description": "Maximum milliseconds to wait for the command to exit. Defaults to 0."}
      },
      "required": ["id"],
      "additionalProperties": false
    },
    "annotations": {"readOnlyHint": true}
  },
  {
    "name": "bash_stop",
    "title": "Stop a background command",
    "description": "Kills a background command with the processes that it started, and returns its remaining output.",
    "inputSchema": {
      "type": "object",
      "properties": {"id": {"type": "string", "description": "The id that bash returned."}},
      "required": ["id"],
      "additionalProperties": false
    }
  },
  {
    "name": "log",
    "title": "List recent commands",
    "description": "Lists the project's recent sandboxed commands, newest first: id, time, exit status, files changed, hosts reached and denials.",
    "inputSchema": {
      "type": "object",
      "properties": {"count": {"type": "integer", "description": "How many commands to list. Defaults to 20."}},
      "additionalProperties": false
    },
    "annotations": {"readOnlyHint": true}
  },
  {
    "name": "diff",
    "title": "Show what a command changed",
    "description": "Shows what a sandboxed command changed in the project, as a unified diff. It covers untracked and ignored files and git's refs. Binary files and large directories are summed up.",
    "inputSchema": {
      "type": "object",
      "properties": {
        "id": {"type": "integer", "description": "An id from log. Defaults to the last command that changed anything."},
        "paths": {"type": "array", "items": {"type": "string"}, "description": "Show only the changes at or below these paths."}
      },
      "additionalProperties": false
    },
    "annotations": {"readOnlyHint": true}
  },
  {
    "name": "undo",
    "title": "Revert what a command changed",
    "description": "Reverts what a sandboxed command changed in the project, including removed untracked files and git's refs and index. The user must approve the plan. If a path has changed since, the result names it and nothing is changed. An undo can itself be undone.",
    "inputSchema": {
      "type": "object",
      "properties": {
        "id": {"type": "integer", "description": "An id from log. Defaults to the last command that changed anything."},
        "paths": {"type": "array", "items": {"type": "string"}, "description": "Revert only the changes at or below these paths."},
        "since": {"type": "boolean", "description": "Also revert all later commands."},
        "force": {"type": "boolean", "description": "Also revert paths that have changed since."},
        "dry_run": {"type": "boolean", "description": "Only return the plan."}
      },
      "additionalProperties": false
    },
    "annotations": {"destructiveHint": true}
  }
])json";

// Ignoring an unknown argument such as "cwd" would run the command in the wrong directory.
void reject_unknown_arguments(const Json& arguments, std::string_view known_names) {
  for (const Json& item : arguments.items) {
    if (!has_word(known_names, item.key))
      fail("unknown argument \"{}\"; the arguments are: {}", item.key, known_names);
  }
}

std::optional<Milliseconds> parse_duration_argument(const Json& arguments, std::string_view name,
                                                    int minimum) {
  const Json& value = get_json_member(arguments, name);
  if (!is_present(value)) return std::nullopt;
  const std::chrono::duration<double, std::milli> time(
      value.type == Json::Type::number ? strtod(value.text.c_str(), nullptr) : -1);
  if (time.count() < minimum || time > kMaxDuration) {
    fail("{} must be a number of milliseconds from {} to {}", name, minimum, kMaxDuration.count());
  }
  return std::chrono::ceil<Milliseconds>(time);
}

std::optional<uint64_t> parse_integer_argument(const Json& arguments, std::string_view name) {
  const Json& value = get_json_member(arguments, name);
  if (!is_present(value)) return std::nullopt;
  const auto number = value.type == Json::Type::number ? parse_number(value.text) : std::nullopt;
  if (!number || *number == 0) fail("{} must be a positive integer", name);
  return number;
}

Json build_text_block(std::string_view text) {
  return Json::object({{"type", Json::string("text")}, {"text", Json::string(text)}});
}

}  // namespace

Json get_tool_list() {
  return parse_json(kTools, "the list of tools");
}

BashArguments::BashArguments(const Json& arguments)
    : call{get_string_member(arguments, "command"), get_boolean_member(arguments, kDisableSandboxArgument)},
      in_background(get_boolean_member(arguments, "run_in_background")),
      timeout(parse_duration_argument(arguments, "timeout", 1)) {
  reject_unknown_arguments(arguments,
                           "command description timeout run_in_background dangerouslyDisableSandbox");
  call.arguments = list_tool_arguments(arguments);
  if (!timeout && !in_background) timeout = kDefaultTimeout;
}

JobArguments::JobArguments(const Json& arguments)
    : id(get_string_member(arguments, "id")),
      wait_timeout(parse_duration_argument(arguments, "wait", 0).value_or(Milliseconds(0))) {
  reject_unknown_arguments(arguments, "id wait");
}

JournalOptions parse_journal_arguments(std::string_view tool, const Json& arguments) {
  reject_unknown_arguments(arguments, tool == kLogTool    ? "count"
                                      : tool == kDiffTool ? "id paths"
                                                          : "id paths since force dry_run");
  JournalOptions options{.id = parse_integer_argument(arguments, "id"),
                         .includes_later = get_boolean_member(arguments, "since"),
                         .is_forced = get_boolean_member(arguments, "force")};
  options.max_entry_count = parse_integer_argument(arguments, "count").value_or(options.max_entry_count);
  if (get_boolean_member(arguments, "dry_run")) options.consent = UndoConsent::dry_run;
  const Json& paths = get_json_member(arguments, "paths");
  if (is_present(paths) && paths.type != Json::Type::array) fail("paths must be a list of strings");
  for (const Json& path : paths.items) {
    if (path.type != Json::Type::string) fail("paths must be a list of strings");
    options.paths.push_back(path.text);
  }
  return options;
}

Json build_tool_result(const std::string& output, const Strings& messages, bool is_error) {
  Json content = Json::array();
  if (!output.empty() || messages.empty())
    content.items.push_back(build_text_block(output.empty() ? "(no output)" : output));
  Strings lines;
  for (const std::string& message : messages) lines.push_back("cordon: " + escape_unprintable(message));
  if (!lines.empty()) content.items.push_back(build_text_block(join(lines, "\n")));
  Json result = Json::object({{"isError", Json::boolean(is_error)}});
  result.add_member("content", std::move(content));
  return result;
}

}  // namespace cordon::mcp
