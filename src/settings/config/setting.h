// The building blocks of `Config`: handles to single effective settings, and the base class of its sections.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "settings/settings.h"

namespace cordon {

// Identifies one setting in a report or an error message. Points into a `Settings`, which must outlive it.
class Setting {
 public:
  Setting(const Entry& entry) : entry_(&entry) {}

  Key key() const { return entry_->key; }
  const Origin& origin() const { return entry_->origin; }
  const std::string& text() const { return entry_->value; }  // The value as written.
  std::string describe() const { return entry_->describe(); }

  // Returns whether permissions.blockReadsOutsideWorkingDirectories added this setting.
  bool is_from_outside_reads_block() const { return entry_->declared_key == Key::block_outside_reads; }

 protected:
  const Entry& entry() const { return *entry_; }

 private:
  const Entry* entry_;
};

class PathSetting : public Setting {
 public:
  using Setting::Setting;

  const PathSpec& path() const { return entry().path; }
  std::string get_resolved_path() const { return entry().get_resolved_value(); }

  // Returns whether the setting was written under another key, for example as Edit(build).
  bool is_derived() const { return entry().declared_key.has_value(); }
  // Returns whether the setting hides the real contents of a masked file.
  bool is_masked() const { return entry().is_masked; }
};

class PortSetting : public Setting {
 public:
  using Setting::Setting;

  uint16_t get_port() const;
};

class ConfigSection {
 public:
  explicit ConfigSection(const Settings& settings) : settings_(&settings) {}

 protected:
  const Settings& settings() const { return *settings_; }
  bool get_flag(Key key) const { return settings_->get_flag(key); }

  template <typename Handle = Setting>
  std::optional<Handle> find_setting(Key key) const {
    const Entry* entry = settings_->find(key);
    return entry != nullptr ? std::optional<Handle>(std::in_place, *entry) : std::nullopt;
  }

  // Returns the setting that turns on the flag `key`, whose default is false.
  std::optional<Setting> find_enabled_flag(Key key) const {
    return get_flag(key) ? find_setting(key) : std::nullopt;
  }

  // Returns the settings of all `keys`, highest precedence first.
  template <typename Handle = Setting>
  std::vector<Handle> list_settings(std::initializer_list<Key> keys) const {
    std::vector<Handle> handles;
    for (const Entry& entry : settings_->entries) {
      if (std::ranges::contains(keys, entry.key)) handles.emplace_back(entry);
    }
    return handles;
  }

 private:
  const Settings* settings_;
};

}  // namespace cordon
