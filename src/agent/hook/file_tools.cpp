#include "agent/hook/file_tools.h"

#include <algorithm>
#include <array>

#include "agent/json_fields.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "policy/fs/path_pattern.h"
#include "session/client.h"
#include "settings/expand.h"

namespace cordon::hook {
namespace {

constexpr std::array<std::string_view, 2> kPrivateTempRoots{"/tmp", "/var/tmp"};

std::string_view get_path_argument_name(std::string_view tool) {
  return tool == "Grep" ? "path" : tool == "NotebookEdit" ? "notebook_path" : "file_path";
}

bool is_read_only_tool(std::string_view tool) {
  return tool == "Read" || tool == "Grep";
}

// Claude Code needs no approval within its scratchpad directory, so the copy of a file there stays there.
std::string choose_export_root(const Json& event, std::string_view path) {
  const std::string& scratchpad = get_json_member(event, "scratchpad_dir").text;
  const std::string_view temp_root = kPrivateTempRoots.at(is_below(path, kPrivateTempRoots[0]) ? 0 : 1);
  const bool is_in_scratchpad = is_below(scratchpad, temp_root) && is_below(path, scratchpad) &&
                                get_file_status(scratchpad).has_value();
  return is_in_scratchpad ? scratchpad : std::string(temp_root);
}

// Returns a rule of the list `permissions.LIST_NAME` that covers `path` for `tool`. `Settings` omits ask
// rules about files, so this reads them from the files, and expands them as it would deny rules.
std::optional<std::string> find_file_rule(const Settings& settings, std::string_view list_name,
                                          std::string_view tool, const std::string& path) {
  for (const std::string& file : settings.files) {
    const Json document = parse_json(read_file(file).value_or(""), file);
    for (const Json& rule : get_json_member(get_json_member(document, "permissions"), list_name).items) {
      const std::string_view text = trim(rule.text);
      const bool is_write_rule = text.starts_with("Edit(") || text.starts_with("Write(");
      if (!text.starts_with("Read(") && (!is_write_rule || is_read_only_tool(tool))) continue;
      for (const Entry& entry :
           expand_entries({{Key::deny_rules, rule.text, {Source::project, file, rule.line}}},
                          settings.directories.project, settings.directories)) {
        if (PathPattern(entry.path.real_path, entry.path.glob).matches_subtree(path)) return rule.text;
      }
    }
  }
  return std::nullopt;
}

Json replace_path_argument(const Json& event, std::string_view tool, const std::string& path) {
  Json input = get_json_member(event, "tool_input");
  const std::string_view name = get_path_argument_name(tool);
  std::erase_if(input.items, [&](const Json& item) { return item.key == name; });
  input.add_member(std::string(name), Json::string(path));
  return input;
}

}  // namespace

bool is_file_tool(std::string_view tool) {
  return std::ranges::contains(split(kFileToolMatcher, '|'), tool);
}

std::optional<std::string> find_temp_path(const Json& event) {
  const std::string& text = get_json_member(get_json_member(event, "tool_input"),
                                            get_path_argument_name(get_json_member(event, "tool_name").text))
                                .text;
  if (!text.starts_with('/') || text.contains('\0')) return std::nullopt;
  std::string path = normalize_path(text);
  if (std::ranges::none_of(kPrivateTempRoots, [&](std::string_view root) { return is_below(path, root); }))
    return std::nullopt;
  return path;
}

std::optional<Json> redirect_file_tool(const Json& event, const std::string& path,
                                       const std::string& session_name, const BaseDirectories& directories,
                                       const CommandLineSettings& options) {
  const auto exported =
      export_session_file(session_name, directories.working, {path, choose_export_root(event, path)});
  if (!exported) return std::nullopt;
  if (!exported->error.empty()) {
    const std::string text =
        format_text("cordon: commands see another version of {}, which only a command can access: {}",
                    exported->path, exported->error);
    return Json::object({{"additionalContext", Json::string(escape_unprintable(text))}});
  }
  const std::string& tool = get_string_member(event, "tool_name");
  if (exported->copy_path.empty()) {
    // `path` may be the copy of a file that is no longer private.
    if (exported->path == path) return std::nullopt;
    return Json::object({{"updatedInput", replace_path_argument(event, tool, exported->path)}});
  }

  // Claude Code applies its rules to the updated input, which a rule for the original path may not match.
  const Settings settings = load_settings(directories, options);
  Json output = Json::object();
  for (const char* decision : {"deny", "ask"}) {
    const std::optional<std::string> rule = find_file_rule(settings, decision, tool, exported->path);
    if (!rule) continue;
    output.add_member("permissionDecision", Json::string(decision));
    output.add_member("permissionDecisionReason",
                      Json::string(escape_unprintable(
                          format_text("cordon: the {} rule {} covers {}", decision, *rule, exported->path))));
    break;
  }
  if (exported->copy_path == path) return output.items.empty() ? std::nullopt : std::optional(output);
  output.add_member("updatedInput", replace_path_argument(event, tool, exported->copy_path));
  // Claude Code validates an edit against the host's file before it runs any hook.
  output.add_member(
      "additionalContext",
      Json::string(escape_unprintable(format_text("cordon: {0} is private to the sandbox, so this call uses "
                                                  "its copy {1}. Give that path to Edit and Write; "
                                                  "commands see the changes at {0}",
                                                  exported->path, exported->copy_path))));
  return output;
}

}  // namespace cordon::hook
