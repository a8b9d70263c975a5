#include "settings/outside_reads.h"

#include <algorithm>

#include "base/files.h"
#include "base/paths.h"

namespace cordon {
namespace {

constexpr std::string_view kUserDataDirectories = "/home /Users /root /mnt /media /run/media /Volumes /srv";

Strings list_working_paths(const Settings& settings) {
  const BaseDirectories& directories = settings.directories;
  Strings paths{directories.project, directories.home + "/.gitconfig",
                directories.home + "/.config/git/config"};
  if (!directories.main_worktree.empty()) paths.push_back(directories.main_worktree + "/.git");
  for (const Entry* grant : settings.find_all(Key::allow_write)) {
    if (grant->path.glob.empty()) paths.push_back(grant->path.real_path);
  }
  return paths;
}

}  // namespace

void block_outside_reads(Settings& settings) {
  if (!settings.get_flag(Key::block_outside_reads)) return;
  const Entry block_entry = *settings.find(Key::block_outside_reads);
  std::vector<Entry> added;
  const auto add_entry = [&](Key key, const std::string& path) {
    added.push_back({key,
                     path,
                     block_entry.origin,
                     std::string(get_key_info(block_entry.key).short_name()),
                     {path},
                     block_entry.key});
  };
  add_entry(Key::deny_read, settings.directories.home);
  for (const std::string_view directory : split(kUserDataDirectories, ' '))
    add_entry(Key::deny_read, resolve_path(directory).real_path);
  for (const std::string& path : list_working_paths(settings)) add_entry(Key::allow_read, path);
  std::ranges::move(added, std::back_inserter(settings.entries));
}

}  // namespace cordon
