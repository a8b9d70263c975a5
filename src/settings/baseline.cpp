#include "settings/baseline.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/string_record.h"
#include "settings/base_directories.h"
#include "settings/merge.h"
#include "settings/parse.h"

namespace cordon {
namespace {

constexpr const char* kBaselineFormat = "cordon earlier settings 1";

struct SettingsBaseline {
  std::string latest;     // The contents that the sandbox last wrote.
  Strings host_versions;  // Earlier contents, each written on the host.
};

std::string get_baseline_path(const std::string& state_directory, const std::string& file) {
  return get_per_project_directory(state_directory, file) + "/earlier";
}

SettingsBaseline load_baseline(const std::string& path) {
  const auto bytes = read_file(path);
  if (!bytes) return {};
  const Strings fields = decode_string_record(*bytes).value_or(Strings());
  if (fields.size() < 3 || fields[0] != kBaselineFormat)
    fail(
        "{}: unsupported settings baseline format; upgrade cordon, or review the settings and remove this "
        "file",
        path);
  return {fields[1], {fields.begin() + 2, fields.end()}};
}

std::vector<Entry> parse_entries_or_empty(const std::string& text, const Origin& origin) {
  try {
    Strings warnings;
    SkippedGrants skipped;
    return parse_settings(text, origin, warnings, &skipped);
  } catch (const Error&) {
    return {};  // No command ever ran under an invalid file.
  }
}

using EntryIdentity =
    std::tuple<Key, std::string, EntryDetails, AllowlistEffect, bool, bool, std::optional<Key>>;

// The key that declares a restriction affects its reach: a `*` in network.deny matches dots, but one in
// deniedDomains does not.
EntryIdentity get_entry_identity(const Entry& entry) {
  const std::optional<Key> restriction_key = is_permissive(entry) ? std::nullopt : entry.declared_key;
  return {entry.key,       entry.value,
          entry.details,   entry.allowlist_effect,
          entry.is_masked, is_full_host_grant(entry),
          restriction_key};
}

std::set<EntryIdentity> get_entry_identities(const std::vector<Entry>& entries) {
  std::set<EntryIdentity> result;
  for (const Entry& entry : entries) result.insert(get_entry_identity(entry));
  return result;
}

}  // namespace

bool is_project_settings_file(std::string_view path) {
  const std::string lowercase_path = to_ascii_lower(path);
  return lowercase_path.ends_with("/.claude/settings.json") ||
         lowercase_path.ends_with("/.claude/settings.local.json");
}

void record_sandbox_change(const std::string& state_directory, const std::string& file,
                           const std::string& new_text) {
  const std::string path = get_baseline_path(state_directory, file);
  SettingsBaseline baseline = load_baseline(path);
  const std::string old_text = read_file(file).value_or("");
  const bool is_host_version = baseline.host_versions.empty() || old_text != baseline.latest;
  if (is_host_version && !std::ranges::contains(baseline.host_versions, old_text))
    baseline.host_versions.push_back(old_text);
  baseline.host_versions.insert(baseline.host_versions.begin(), {kBaselineFormat, new_text});
  const std::string bytes = encode_string_record(baseline.host_versions);
  if (bytes.size() > kMaxFileSize) fail("{} and its earlier versions are too large", file);
  create_directories(std::string(get_parent_directory(path)), 0700);
  replace_file(path, bytes, 0600);
}

void discard_reverted_changes(const std::string& state_directory, const std::string& file) {
  const std::string path = get_baseline_path(state_directory, file);
  const SettingsBaseline baseline = load_baseline(path);
  if (baseline.host_versions == Strings{baseline.latest} && read_file(file).value_or("") == baseline.latest)
    unlink(path.c_str());
}

Strings revert_permissive_changes(const std::string& state_directory, const Origin& origin,
                                  std::vector<Entry>& entries) {
  Strings descriptions;
  if (!is_project_settings_file(origin.file)) return descriptions;
  for (const std::string& text :
       load_baseline(get_baseline_path(state_directory, origin.file)).host_versions) {
    std::vector<Entry> baseline_entries =
        parse_entries_or_empty(text, {origin.source, origin.file + " before git changed it"});
    const std::set<EntryIdentity> baseline_identities = get_entry_identities(baseline_entries);
    const std::set<EntryIdentity> current_identities = get_entry_identities(entries);
    std::erase_if(entries, [&](const Entry& entry) {
      const bool is_new_grant =
          is_permissive(entry) && !baseline_identities.contains(get_entry_identity(entry));
      if (is_new_grant) descriptions.push_back("added " + entry.describe());
      return is_new_grant;
    });
    for (Entry& entry : baseline_entries) {
      if (!current_identities.contains(get_entry_identity(entry))) convert_to_restriction(entry);
    }
    std::erase_if(baseline_entries, [&](const Entry& entry) {
      return is_permissive(entry) || current_identities.contains(get_entry_identity(entry));
    });
    for (const Entry& entry : baseline_entries) descriptions.push_back("dropped " + entry.describe());
    // Insert at the front, because the first value of a scalar takes effect.
    entries.insert(entries.begin(), baseline_entries.begin(), baseline_entries.end());
  }
  return descriptions;
}

Strings accept_sandbox_changes(const std::string& state_directory, const std::string& file) {
  const Origin origin{Source::project, file};
  const std::string path = get_baseline_path(state_directory, file);
  if (!get_file_status(path)) return {};
  std::vector<Entry> entries = parse_entries_or_empty(read_file(file).value_or(""), origin);
  Strings descriptions = revert_permissive_changes(state_directory, origin, entries);
  check_syscall(unlink(path.c_str()), "remove", path);
  return descriptions;
}

}  // namespace cordon
