// Merges settings documents as `load_settings` does, without reading settings files or trust records.
#pragma once

#include <ranges>

#include "base/format.h"
#include "settings/expand.h"
#include "settings/merge.h"
#include "settings/parse.h"
#include "unit/example_policy.h"

namespace cordon::example {

// Returns a document that sets `key` to the JSON text `value`.
inline std::string make_document(Key key, std::string value) {
  const auto names = split(get_key_info(key).name, '.');
  for (const std::string_view name : std::views::reverse(names))
    value = format_text("{{\"{}\": {}}}", name, value);
  return value;
}

struct Assignment {
  Source source;
  Key key;
  std::string json;
};

enum class ProjectTrust { untrusted, trusted };

// `assignments` are ordered from highest to lowest precedence. Relative paths are below the example project.
inline Settings merge_assignments(const std::vector<Assignment>& assignments,
                                  ProjectTrust trust = ProjectTrust::untrusted) {
  Settings settings = make_settings();
  std::vector<Entry> entries;
  for (const auto& [source, key, json] : assignments) {
    const Origin origin{source, std::string(get_source_name(source))};
    entries.append_range(expand_entries(parse_settings(make_document(key, json), origin, settings.warnings),
                                        settings.directories.project, settings.directories));
  }
  merge_entries(std::move(entries), [&](const Entry&) { return trust == ProjectTrust::trusted; }, settings);
  return settings;
}

}  // namespace cordon::example
