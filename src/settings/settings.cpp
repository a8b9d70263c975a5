#include "settings/settings.h"

#include <array>

#include "base/format.h"
#include "base/paths.h"

namespace cordon {

std::string_view get_source_name(Source source) {
  constexpr std::array kNames{"managed", "command line", "local", "project", "user", "built in"};
  return kNames[static_cast<size_t>(source)];
}

bool is_from_project(Source source) {
  return source == Source::local || source == Source::project;
}

std::string Origin::describe() const {
  if (file.empty()) return std::string(get_source_name(source));
  return line > 0 ? format_text("{}:{}", file, line) : file;
}

std::string Entry::get_resolved_value() const {
  return path.real_path.empty() ? value : join_path(path.real_path, path.glob);
}

std::string Entry::describe() const {
  const KeyInfo& key_info = get_key_info(key);
  if (!label.empty() && (key_info.type == ValueType::paths || key_info.type == ValueType::texts))
    return label;
  if (declared_key && get_key_info(*declared_key).type == ValueType::access_rules)
    return format_text("{} \"{}\"", get_key_info(*declared_key).name.substr(sizeof "sandbox"), value);
  // The request lists have the same short names as the file lists, so include the section.
  const std::string_view name =
      is_request_rule(key) ? key_info.name.substr(key_info.name.find('.') + 1) : key_info.short_name();
  if (key_info.type == ValueType::section) return std::string(name);
  return key_info.type == ValueType::flag ? format_text("{} {}", name, value)
                                          : format_text("{} \"{}\"", name, value);
}

std::string BaseDirectories::get_local_settings_file() const {
  return join_path(project, ".claude/settings.local.json");
}

std::string_view describe_ignore_reason(IgnoredEntry::Reason reason) {
  constexpr std::array kDescriptions{
      "waits for `cordon trust`",
      "locked by managed settings",
      "overridden by another settings file",
      "not read from this kind of file",
      "resolves outside a writable directory through a symbolic link; name its target instead",
  };
  return kDescriptions[static_cast<size_t>(reason)];
}

std::vector<const Entry*> Settings::find_all(Key key) const {
  std::vector<const Entry*> found;
  for (const Entry& entry : entries) {
    if (entry.key == key) found.push_back(&entry);
  }
  return found;
}

const Entry* Settings::find(Key key) const {
  for (const Entry& entry : entries) {
    if (entry.key == key) return &entry;
  }
  return nullptr;
}

std::string_view Settings::get_value(Key key) const {
  const Entry* entry = find(key);
  return entry != nullptr ? std::string_view(entry->value) : get_key_info(key).default_value;
}

}  // namespace cordon
