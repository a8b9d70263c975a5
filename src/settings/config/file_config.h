// The settings that decide which paths a command may read and write.
#pragma once

#include "settings/config/setting.h"

namespace cordon {

class FileConfig : public ConfigSection {
 public:
  using ConfigSection::ConfigSection;

  // Returns the setting that turns all path rules off.
  std::optional<Setting> find_disabling_setting() const {
    return find_enabled_flag(Key::filesystem_disabled);
  }
  bool is_disabled() const { return get_flag(Key::filesystem_disabled); }

  std::optional<Setting> find_private_tmp() const { return find_enabled_flag(Key::private_tmp); }

  // Returns whether the working directory and the git directory are writable only if granted.
  bool allows_only_listed_writes() const { return get_flag(Key::only_listed_writes); }
  bool allows_only_managed_reads() const { return get_flag(Key::managed_read_paths_only); }

  std::vector<PathSetting> list_read_grants() const { return list_settings<PathSetting>({Key::allow_read}); }
  std::vector<PathSetting> list_read_denies() const { return list_settings<PathSetting>({Key::deny_read}); }
  bool has_read_denies() const { return find_setting(Key::deny_read).has_value(); }
  std::vector<PathSetting> list_write_grants() const {
    return list_settings<PathSetting>({Key::allow_write});
  }

  // Includes the CA certificate files: a command that added its own certificate to one could make the next
  // run's proxy trust an impersonated host.
  std::vector<PathSetting> list_write_denies() const {
    return list_settings<PathSetting>({Key::deny_write, Key::ca_certificate, Key::extra_ca_certificates});
  }

  // Returns the files with the secrets that the proxy uses on the command's behalf. No grant may re-allow
  // them.
  std::vector<PathSetting> list_proxy_secrets() const {
    return get_flag(Key::tls_terminate) ? list_settings<PathSetting>({Key::ca_key, Key::masked_files})
                                        : list_settings<PathSetting>({Key::ca_key});
  }
};

}  // namespace cordon
