// The settings that decide whether and how a sandbox starts, and which denials it reports.
#pragma once

#include "settings/config/setting.h"

namespace cordon {

// An item of ignoreViolations.
class IgnoredViolationSetting : public Setting {
 public:
  using Setting::Setting;

  // A substring of the command line, or "*" for every command.
  const std::string& command_pattern() const { return std::get<MemberName>(entry().details).name; }
  // A substring of the denial's target, or a glob.
  const std::string& target_pattern() const { return text(); }
};

class SandboxConfig : public ConfigSection {
 public:
  using ConfigSection::ConfigSection;

  bool is_enabled() const { return get_flag(Key::enabled); }
  // Returns sandbox.enabled if any source sets it.
  std::optional<Setting> find_enabled_setting() const { return find_setting(Key::enabled); }

  bool fails_if_unavailable() const { return get_flag(Key::fail_if_unavailable); }
  bool allows_weaker_nested_sandbox() const { return get_flag(Key::weaker_nested_sandbox); }
  bool allows_nested_user_namespaces() const { return get_flag(Key::allow_nested_user_namespaces); }

  bool has_journal() const { return get_flag(Key::journal_enabled); }
  // Both return the setting's validated text. The size is empty by default.
  std::string_view get_journal_max_size() const { return settings().get_value(Key::journal_max_size); }
  std::string_view get_journal_max_age() const { return settings().get_value(Key::journal_max_age); }

  std::vector<IgnoredViolationSetting> list_ignored_violations() const {
    return list_settings<IgnoredViolationSetting>({Key::ignore_violations});
  }
};

}  // namespace cordon
