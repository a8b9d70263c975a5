#include "agent/hook/audit.h"

#include <algorithm>

#include "agent/hook/configure.h"
#include "agent/hook/decide.h"
#include "agent/json_fields.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "settings/config/config.h"
#include "settings/managed.h"

namespace cordon::hook {
namespace {

bool contains_text(const Json& value, std::string_view text) {
  return value.text.starts_with(text) ||
         std::ranges::any_of(value.items, [&](const Json& item) { return contains_text(item, text); });
}

// Returns the key with which `document` disables the hooks of the user settings file, or "".
std::string_view find_hook_disabling_key(const Json& document, bool is_managed) {
  if (get_json_member(document, "disableAllHooks").text == "true") return "disableAllHooks";
  if (!is_managed) return {};
  if (get_json_member(document, "allowManagedHooksOnly").text == "true") return "allowManagedHooksOnly";
  const Json& restricted_features = get_json_member(document, "strictPluginOnlyCustomization");
  return restricted_features.text == "true" || contains_text(restricted_features, "hooks")
             ? "strictPluginOnlyCustomization"
             : "";
}

}  // namespace

Strings audit_claude_settings(const Settings& settings, const std::string& program) {
  const BaseDirectories& directories = settings.directories;
  Strings disabling_keys;
  bool has_managed_hook = false;
  bool has_managed_exclusion = false;
  for (const std::string& file : settings.files) {
    const Json document = parse_json(read_file(file).value_or(""), file);
    const bool is_managed =
        is_within(file, directories.managed_settings) || file == get_server_managed_file(directories);
    if (const std::string_view key = find_hook_disabling_key(document, is_managed); !key.empty())
      disabling_keys.push_back(format_text("{} ({})", key, file));
    has_managed_hook |=
        is_managed && contains_text(get_json_member(document, "hooks"), quote_shell_word(program) + " hook");
    has_managed_exclusion |=
        is_managed && contains_text(get_json_member(document, "sandbox"), format_exclusion(program));
  }

  constexpr std::string_view kRemedy = "add what `cordon hook --print claude` prints to the managed settings";
  Strings problems;
  if (!disabling_keys.empty() && !has_managed_hook) {
    problems.push_back(
        format_text("nothing will be confined: {} keeps Claude Code from running the hook; remove it, or {}",
                    join(disabling_keys, " and "), kRemedy));
  }
  if (!needs_exclusion(settings)) return problems;
  if (quote_shell_word(program) != program) {
    problems.push_back(
        format_text("every command will fail: Claude Code's excludedCommands cannot match {}; install cordon "
                    "at a path that needs no quoting",
                    quote_shell_word(program)));
  } else if (PermissionConfig(settings).allows_only_managed_exclusions() && !has_managed_exclusion) {
    problems.push_back(
        format_text("every command will fail: allowManagedExcludedCommandsOnly keeps cordon inside Claude "
                    "Code's own sandbox; {}",
                    kRemedy));
  }
  return problems;
}

}  // namespace cordon::hook
