#include "settings/home_deny.h"

#include <algorithm>

#include "base/paths.h"
#include "settings/merge.h"

namespace cordon {

void exempt_work_paths_from_home_deny(Settings& settings) {
  const BaseDirectories& directories = settings.directories;
  std::vector<const Entry*> home_denies;
  std::vector<const Entry*> other_denies;
  for (const Entry* deny : settings.find_all(Key::deny_read)) {
    const bool hides_home = deny->path.glob.empty() && is_within(directories.home, deny->path.real_path);
    (hides_home ? home_denies : other_denies).push_back(deny);
  }
  if (home_denies.empty() || settings.get_flag(Key::managed_read_paths_only)) return;

  const std::vector<const Entry*> allows = settings.find_all(Key::allow_read);
  std::vector<Entry> exemptions;
  const auto add_exemption = [&](const std::string& path, const Origin& origin, const char* label) {
    const auto is_below_entry = [&](const Entry* entry) {
      return entry->path.glob.empty() && is_within(path, entry->path.real_path);
    };
    const auto would_override = [&](const Entry* deny) { return may_override_deny({path}, deny->path); };
    if (!is_within(directories.home, path) && std::ranges::any_of(home_denies, is_below_entry) &&
        std::ranges::none_of(allows, is_below_entry) && std::ranges::none_of(other_denies, would_override)) {
      exemptions.push_back({Key::allow_read, path, origin, label, {path}});
    }
  };
  add_exemption(directories.project, {}, "the project stays readable");
  if (!directories.main_worktree.empty())
    add_exemption(directories.main_worktree + "/.git", {}, "the project stays readable");
  // No grant overrides filesystem.deny or filesystem.ask.
  const bool overrides_grants = std::ranges::any_of(home_denies, [](const Entry* deny) {
    return deny->declared_key == Key::filesystem_deny || deny->declared_key == Key::filesystem_ask;
  });
  for (const Entry* grant : settings.find_all(Key::allow_write)) {
    // Keep the grant's origin, so that a command-line option cannot override a managed deny.
    if (!overrides_grants && grant->path.glob.empty() &&
        !is_within(grant->path.real_path, directories.project))
      add_exemption(grant->path.real_path, grant->origin, "a writable path stays readable");
  }
  settings.entries.append_range(exemptions);
}

}  // namespace cordon
