#include "agent/hook/configure.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "agent/hook/file_tools.h"
#include "agent/json_fields.h"
#include "base/format.h"
#include "base/paths.h"
#include "settings/edit.h"
#include "settings/expand.h"

namespace cordon::hook {
namespace {

// Claude Code blocks a tool call only on exit status 2. On any other status, as when cordon is missing, it
// runs the original command.
constexpr std::string_view kHookCommandSuffix = " hook || exit 2";

// Returns `command` for the file tools, which must work even if cordon is missing or fails.
std::string make_non_blocking(std::string_view command) {
  constexpr std::string_view kBlockingSuffix = kHookCommandSuffix.substr(kHookCommandSuffix.find(" ||"));
  if (command.ends_with(kBlockingSuffix)) command.remove_suffix(kBlockingSuffix.size());
  return std::string(command) + " || exit 0";
}

Json build_hook_group(std::string_view matcher, const std::string& command) {
  Json group = Json::object();
  if (!matcher.empty()) group.add_member("matcher", Json::string(matcher));
  group.add_member(
      "hooks",
      Json::array({Json::object({{"type", Json::string("command")}, {"command", Json::string(command)}})}));
  return group;
}

// Throws if a hook under `value` runs another cordon installation. Two installations would both rewrite each
// command, and a removed one would block every command.
void reject_other_installation(const Json& value, std::string_view file, const std::string& command) {
  if (value.key == "command" && value.text.ends_with(kHookCommandSuffix) && value.text.contains("cordon") &&
      value.text != command) {
    fail("{}:{}: a hook runs another copy of cordon; remove it first", file, value.line);
  }
  for (const Json& item : value.items) reject_other_installation(item, file, command);
}

// Returns the command of a hook under `value` that runs `program`, with any options that the user has added.
const Json* find_installed_command(const Json& value, const std::string& program) {
  if (get_json_member(value, "matcher").text == kFileToolMatcher) return nullptr;
  if (value.key == "command" && value.text.starts_with(quote_shell_word(program) + " hook ")) return &value;
  for (const Json& item : value.items) {
    if (const Json* found = find_installed_command(item, program)) return found;
  }
  return nullptr;
}

// Adds only the missing entries, so it also upgrades an older configuration.
std::string add_claude_hooks(std::string_view document, std::string_view file, const std::string& program) {
  constexpr auto kMatchersByEvent = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"PreToolUse", "Bash|Monitor|PowerShell"},
      {"PreSkillShellCommand", "Bash|PowerShell"},
      {"PermissionRequest", "Bash|Monitor"},
      {"SessionEnd", ""},
  });
  const Json hooks = get_json_member(parse_json(document, file), "hooks");
  const std::string default_command = quote_shell_word(program) + std::string(kHookCommandSuffix);
  reject_other_installation(hooks, file, default_command);
  const Json* installed = find_installed_command(hooks, program);
  const std::string& command = installed != nullptr ? installed->text : default_command;
  std::string text(document);
  for (const auto& [event, matcher] : kMatchersByEvent)
    text = append_list_item(text, file, format_text("hooks.{}", event), build_hook_group(matcher, command));
  text = append_list_item(text, file, "hooks.PreToolUse",
                          build_hook_group(kFileToolMatcher, make_non_blocking(command)));
  return append_list_item(text, file, get_key_info(Key::excluded_commands).name,
                          Json::string(format_exclusion(program)));
}

// Returns the table header in `line`, or its key including "=", without whitespace, quotes or comment.
std::string parse_toml_name(std::string_view line) {
  std::string name(line.substr(0, line.find('#')));
  std::erase_if(name, [](char c) { return std::string_view(" \t\r\n\"'").contains(c); });
  const size_t equals = name.find('=');
  return equals == std::string::npos ? name : name.substr(0, equals + 1);
}

// TOML has JSON's escapes except for surrogate pairs, so non-ASCII bytes are left unescaped.
std::string quote_toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    quoted += c == '"' || c == '\\' || byte < ' ' || byte == '\x7f' ? format_text("\\u{:04x}", byte)
                                                                    : std::string(1, c);
  }
  return quoted + '"';
}

// Edits Codex's config.toml. Disables Codex's shell tool; Codex's sandbox still confines its file edits.
// cordon's MCP server handles prompts and timeouts.
class CodexEditor {
 public:
  CodexEditor(std::string_view file, const std::string& program)
      : file_(file), command_("command = " + quote_toml_string(program) + "\n") {}

  std::string edit_document(std::string_view document) {
    for (size_t start = 0; start < document.size();) {
      const size_t end = std::min(document.find('\n', start), document.size());
      process_line(std::string(document.substr(start, end - start)) + "\n");
      start = end + 1;
    }
    const auto add_table = [&](const std::string& table) { text_ += (text_.empty() ? "" : "\n") + table; };
    if (!has_features_) add_table("[features]\n" + std::string(kNoShell));
    if (!has_server_) {
      add_table("[mcp_servers.cordon]\n" + command_ +
                "args = [\"mcp\"]\nrequired = true\ndefault_tools_approval_mode = "
                "\"approve\"\ntool_timeout_sec = 86400\n");
    }
    return text_;
  }

 private:
  static constexpr std::string_view kNoShell = "shell_tool = false\n";

  void process_line(const std::string& line) {
    ++line_number_;
    const std::string name = multiline_delimiter_.empty() ? parse_toml_name(line) : "";
    track_multiline_strings(line);
    const bool is_header = name.starts_with('[') && name.ends_with(']');
    if (is_header) table_ = name;
    const bool is_dotted =
        table_.empty() ? name.starts_with("features.") || name == "features=" || name == "mcp_servers=" ||
                             name.starts_with("mcp_servers.cordon")
                       : table_ == "[mcp_servers]" && (name == "cordon=" || name.starts_with("cordon."));
    if (is_dotted)
      fail("{}:{}: cannot edit this form of table; merge what `cordon hook --print codex` prints", file_,
           line_number_);

    if (table_ == "[features]" && name == "shell_tool=") return;
    text_ += table_ == "[mcp_servers.cordon]" && name == "command=" ? command_ : line;
    if (name == "[features]") text_ += kNoShell;
    has_features_ |= name == "[features]";
    has_server_ |= name == "[mcp_servers.cordon]";
  }

  void track_multiline_strings(std::string_view line) {
    if (multiline_delimiter_.empty() && trim(line).starts_with('#')) return;
    for (size_t index = 0; index < line.size(); ++index) {
      const std::string_view candidate = line.substr(index, 3);
      if (multiline_delimiter_.empty() ? candidate != R"(""")" && candidate != "'''"
                                       : candidate != multiline_delimiter_)
        continue;
      multiline_delimiter_ = multiline_delimiter_.empty() ? candidate : "";
      index += 2;
    }
  }

  std::string_view file_;
  std::string command_;
  std::string text_;
  std::string table_;
  std::string multiline_delimiter_;  // The delimiter that closes the open multi-line string, or empty.
  int line_number_ = 0;
  bool has_features_ = false;
  bool has_server_ = false;
};

}  // namespace

AgentProgram parse_agent_name(std::string_view name) {
  if (name != "claude" && name != "codex") fail("unknown agent \"{}\"; expected claude or codex", name);
  return name == "claude" ? AgentProgram::claude : AgentProgram::codex;
}

std::string get_configuration_path(AgentProgram agent, const BaseDirectories& directories) {
  if (agent == AgentProgram::claude) return directories.user_settings + "/settings.json";
  const char* directory = getenv("CODEX_HOME");
  return (directory != nullptr && directory[0] != '\0' ? join_path(directories.working, directory)
                                                       : directories.home + "/.codex") +
         "/config.toml";
}

std::string format_exclusion(const std::string& program) {
  return program + std::string(kHookExclusionSuffix);
}

std::string add_cordon_configuration(AgentProgram agent, std::string_view document, std::string_view file,
                                     const std::string& program) {
  return agent == AgentProgram::claude ? add_claude_hooks(document, file, program)
                                       : CodexEditor(file, program).edit_document(document);
}

}  // namespace cordon::hook
