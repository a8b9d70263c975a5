// The settings that decide whether a command line runs, prompts or is denied, and whether it is confined.
#pragma once

#include <string_view>

#include "settings/config/setting.h"

namespace cordon {

enum class PermissionMode { regular, accept_edits, plan, dont_ask, automatic, bypass_permissions };

enum class BashRuleList { allow, ask, deny, exclusions };

struct BashRule {
  std::string_view pattern;  // "*" for a rule that matches every command.
  Setting source;
};

class PermissionConfig : public ConfigSection {
 public:
  using ConfigSection::ConfigSection;

  PermissionMode get_mode() const;
  std::vector<BashRule> list_bash_rules(BashRuleList list) const;

  bool allows_unsandboxed_commands() const { return get_flag(Key::allow_unsandboxed_commands); }
  bool allows_only_managed_exclusions() const { return get_flag(Key::managed_exclusions_only); }

  bool auto_allows_confined_commands() const { return get_flag(Key::auto_allow_bash); }
  // Returns whether auto-allow is on by a setting outside the project, not merely by default.
  bool is_auto_allow_explicit() const;

  // Returns the setting that turns every prompt into a denial, as a clause for a message, or "".
  std::string_view explain_disabled_prompts() const;
};

}  // namespace cordon
