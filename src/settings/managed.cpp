#include "settings/managed.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/paths.h"
#include "settings/locks.h"
#include "settings/merge.h"

namespace cordon {
namespace {

bool is_restrictive_scalar(const Entry& entry) {
  if (entry.key == Key::credential_preset) return !is_permissive(entry);
  if (get_key_info(entry.key).type != ValueType::flag) return false;
  return get_key_info(entry.key).permissiveness == Permissiveness::never ? entry.value == "true"
                                                                         : !is_permissive(entry);
}

// Returns whether Claude Code drops the file entry `entry` when server-managed settings replace the files. A
// locked allowlist is read from every managed source.
bool is_replaced_grant(const Entry& entry, const ManagedLocks& file_locks, const ManagedLocks& server_locks) {
  if (is_scalar(entry.key) || !is_permissive(entry)) return false;
  const bool is_lockable = entry.key == Key::allowed_domains || entry.key == Key::allow_read;
  return !is_lockable || !(file_locks.is_locked(entry) || server_locks.is_locked(entry));
}

}  // namespace

Strings list_managed_files(const BaseDirectories& directories) {
  const std::string directory = directories.managed_settings + "/managed-settings.d";
  Strings files;
  for (const DirectoryEntry& entry : list_directory(directory)) {
    if (entry.name.ends_with(".json") && !entry.name.starts_with('.'))
      files.push_back(join_path(directory, entry.name));
  }
  // A later file overrides an earlier one, so it has higher precedence.
  std::sort(files.rbegin(), files.rend());
  files.push_back(directories.managed_settings + "/managed-settings.json");
  return files;
}

std::string get_server_managed_file(const BaseDirectories& directories) {
  return directories.user_settings + "/remote-settings.json";
}

ServerPolicy classify_server_policy(const std::string& text, const std::string& file) {
  if (text.empty()) return ServerPolicy::absent;
  const Json root = parse_json(text, file);
  const auto is_policy_key = [](const Json& member) {
    return member.type != Json::Type::null && member.key != "managedSourcesBehavior" &&
           member.key != "wslInheritsWindowsSettings";
  };
  if (std::ranges::none_of(root.items, is_policy_key)) return ServerPolicy::absent;
  const Json* behavior = root.find("managedSourcesBehavior");
  return behavior != nullptr && behavior->text == "merge" ? ServerPolicy::merges_with_files
                                                          : ServerPolicy::replaces_files;
}

void reject_policy_helper(const std::string& text, const std::string& file) {
  if (!text.contains("policyHelper")) return;
  const Json root = parse_json(text, file);
  if (const Json* helper = root.find("policyHelper"); helper != nullptr && helper->type != Json::Type::null) {
    fail("{}:{}: cordon does not run a policyHelper, so it cannot enforce that policy; deploy it as a file",
         file, helper->line);
  }
}

std::vector<Entry> combine_managed_sources(std::vector<Entry> file_entries, std::vector<Entry> server_entries,
                                           ServerPolicy policy, std::vector<IgnoredEntry>& ignored) {
  if (policy == ServerPolicy::absent) return file_entries;
  const ManagedLocks file_locks(file_entries);
  const ManagedLocks server_locks(server_entries);
  std::vector<Entry> combined;
  // The first value of a scalar takes effect, so where the two sources differ the restrictive value wins.
  std::ranges::copy_if(server_entries, std::back_inserter(combined), [&](const Entry& entry) {
    return is_restrictive_scalar(entry) && server_locks.find_entry(entry.key) == &entry;
  });
  const auto add_unless = [&](const Entry& entry, bool is_ignored) {
    Entry copy = entry;
    if (is_ignored) ignored.push_back({entry, IgnoredEntry::Reason::locked});
    if (!is_ignored || convert_to_restriction(copy)) combined.push_back(std::move(copy));
  };
  for (const Entry& entry : file_entries)
    add_unless(entry,
               policy == ServerPolicy::replaces_files && is_replaced_grant(entry, file_locks, server_locks));
  for (const Entry& entry : server_entries)
    add_unless(entry, is_permissive(entry) && file_locks.is_locked(entry));
  return combined;
}

}  // namespace cordon
