#include "settings/listing.h"

#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"

namespace cordon {
namespace {

// Returns the effective entries of `key`, or a single entry with its default value.
std::vector<Entry> get_effective_entries(const Settings& settings, const KeyInfo& key) {
  std::vector<Entry> entries;
  for (const Entry* entry : settings.find_all(key.key)) entries.push_back(*entry);
  if (entries.empty() && !key.default_value.empty())
    entries.push_back({key.key, std::string(key.default_value)});
  return entries;
}

// Redacts the credentials in a parent proxy URL.
std::string get_display_value(const Entry& entry) {
  std::string value = entry.get_resolved_value();
  const size_t at_sign = value.rfind('@');
  if ((entry.key == Key::parent_proxy_http || entry.key == Key::parent_proxy_https) &&
      at_sign != std::string::npos) {
    const size_t scheme = value.find("://");
    const size_t start = scheme < at_sign ? scheme + 3 : 0;
    value.replace(start, at_sign - start, "***");
  }
  return value;
}

// Abbreviates the path relative to the project or home directory, so that most entries fit on one line.
std::string format_short_origin(const Origin& origin, const BaseDirectories& directories) {
  const std::string text = origin.describe();
  if (is_from_project(origin.source) && is_below(text, directories.project))
    return std::string(get_relative_path(text, directories.project));
  return abbreviate_home(text, directories.home);
}

std::string format_entry_source(const Entry& entry, const BaseDirectories& directories) {
  if (entry.origin.source == Source::built_in) return "default";
  return format_text("{}, {}", get_source_name(entry.origin.source),
                     format_short_origin(entry.origin, directories));
}

std::string format_entry(const Entry& entry, const BaseDirectories& directories) {
  return format_text("{}  ({}{}{})", get_display_value(entry), entry.label, entry.label.empty() ? "" : "; ",
                     format_entry_source(entry, directories));
}

Json entry_to_json(const Entry& entry) {
  const ValueType key_type = get_key_info(entry.key).type;
  Json value = Json::string(get_display_value(entry));
  if (key_type == ValueType::flag || key_type == ValueType::section) value.type = Json::Type::boolean;
  if (key_type == ValueType::port || key_type == ValueType::ports) value.type = Json::Type::number;
  Json result = Json::object({{"key", Json::string(get_key_info(entry.key).name)},
                              {"value", value},
                              {"source", Json::string(get_source_name(entry.origin.source))}});
  if (!entry.label.empty()) result.add_member("label", Json::string(entry.label));
  if (!entry.origin.file.empty()) result.add_member("file", Json::string(entry.origin.file));
  if (entry.origin.line > 0) result.add_member("line", Json::number(entry.origin.line));
  return result;
}

Strings list_loaded_files(const Settings& settings) {
  Strings files = settings.files;
  std::erase_if(files, [](const std::string& file) { return !get_file_status(file); });
  return files;
}

}  // namespace

Strings format_settings_lines(const Settings& settings) {
  Strings lines;
  for (const KeyInfo& key : get_all_keys()) {
    const std::vector<Entry> entries = get_effective_entries(settings, key);
    if (entries.empty()) continue;
    if (is_scalar(key.key)) {
      lines.push_back(format_text("{} = {}", key.name, format_entry(entries[0], settings.directories)));
      continue;
    }
    lines.emplace_back(key.name);
    for (const Entry& entry : entries) lines.push_back("  " + format_entry(entry, settings.directories));
  }
  if (!settings.ignored_entries.empty()) lines.insert(lines.end(), {"", "Ignored"});
  for (const auto& [entry, reason] : settings.ignored_entries) {
    lines.push_back(format_text("  {} {}: {}", get_key_info(entry.key).name,
                                format_entry(entry, settings.directories), describe_ignore_reason(reason)));
  }
  const Strings files = list_loaded_files(settings);
  lines.insert(lines.end(), {"", files.empty() ? "No settings file was found" : "Files read"});
  for (const std::string& file : files) lines.push_back("  " + file);
  for (std::string& line : lines) line = escape_unprintable(line);
  return lines;
}

Json settings_to_json(const Settings& settings) {
  Json effective_entries = Json::array();
  for (const KeyInfo& key : get_all_keys()) {
    for (const Entry& entry : get_effective_entries(settings, key))
      effective_entries.items.push_back(entry_to_json(entry));
  }
  Json ignored = Json::array();
  for (const auto& [entry, reason] : settings.ignored_entries) {
    ignored.items.emplace_back(entry_to_json(entry))
        .add_member("reason", Json::string(describe_ignore_reason(reason)));
  }
  return Json::object({{"project", Json::string(settings.directories.project)},
                       {"files", Json::strings(list_loaded_files(settings))},
                       {"settings", effective_entries},
                       {"ignored", ignored},
                       {"warnings", Json::strings(settings.warnings)}});
}

}  // namespace cordon
