#include "settings/config/permission_config.h"

#include <array>
#include <utility>

#include "settings/expand.h"

namespace cordon {

PermissionMode PermissionConfig::get_mode() const {
  using enum PermissionMode;
  const std::string_view name = settings().get_value(Key::default_mode);
  if (name == "acceptEdits") return accept_edits;
  if (name == "plan") return plan;
  if (name == "dontAsk") return dont_ask;
  if (name == "auto") return automatic;
  if (name == "bypassPermissions") return bypass_permissions;
  return regular;
}

std::vector<BashRule> PermissionConfig::list_bash_rules(BashRuleList list) const {
  constexpr std::array kListKeys{Key::allow_rules, Key::ask_rules, Key::deny_rules, Key::excluded_commands};
  std::vector<BashRule> rules;
  for (const Entry* entry : settings().find_all(kListKeys.at(std::to_underlying(list)))) {
    const std::string_view pattern = list == BashRuleList::exclusions
                                         ? std::string_view(entry->value)
                                         : parse_permission_rule(*entry).pattern.value_or("*");
    rules.push_back({trim(pattern), *entry});
  }
  return rules;
}

bool PermissionConfig::is_auto_allow_explicit() const {
  const std::optional<Setting> setting = find_setting(Key::auto_allow_bash);
  return setting && auto_allows_confined_commands() && !is_from_project(setting->origin().source);
}

std::string_view PermissionConfig::explain_disabled_prompts() const {
  if (get_mode() == PermissionMode::dont_ask) return "defaultMode is dontAsk";
  return get_flag(Key::deny_instead_of_prompting) ? "denyInsteadOfPrompting is true" : "";
}

}  // namespace cordon
