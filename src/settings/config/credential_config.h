// The settings that hide or mask credentials, and that allow uses of SSH keys.
#pragma once

#include "net/host_pattern.h"
#include "settings/config/setting.h"

namespace cordon {

// The `text` is a pattern for fnmatch.
class HiddenVariableSetting : public Setting {
 public:
  using Setting::Setting;

  bool is_masked() const { return entry().is_masked; }
};

struct MaskSetting {
  bool is_file;
  PathSetting subject;  // For a variable, `text` is a pattern for fnmatch and `path` is empty.
  std::string extract;
  std::vector<HostPattern> inject_hosts;  // The hosts that may receive the real value.
};

class CredentialConfig : public ConfigSection {
 public:
  using ConfigSection::ConfigSection;

  // Returns whether a file or variable is hidden only if a setting names it, as in srt.
  bool hides_only_listed_secrets() const { return get_flag(Key::only_listed_secrets); }
  bool hides_built_in_files() const;

  std::vector<HiddenVariableSetting> list_hidden_variables() const {
    return list_settings<HiddenVariableSetting>({Key::credential_variables});
  }
  Strings list_passed_variables() const;

  // Throws an `Error` if a mask's injectHosts is malformed.
  std::vector<MaskSetting> list_masks() const;
  std::vector<PathSetting> list_masked_files() const {
    return list_settings<PathSetting>({Key::masked_files});
  }

  // The `text` of each is in the format of `KeyUse::parse`.
  std::vector<Setting> list_ssh_key_uses() const { return list_settings({Key::allow_ssh_keys}); }
};

}  // namespace cordon
