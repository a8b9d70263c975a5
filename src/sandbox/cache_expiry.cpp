#include "sandbox/cache_expiry.h"

#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "sandbox/cache_usage.h"
#include "settings/base_directories.h"
#include "settings/trust.h"
#include "tools/home_entries.h"

namespace cordon {
namespace {

constexpr time_t kSecondsPerDay = time_t{24} * 3600;
constexpr time_t kMinUnusedSeconds = 30 * kSecondsPerDay;
constexpr time_t kMinMissingSeconds = 7 * kSecondsPerDay;
constexpr int kMaxProjectDepth = 100;

// Its mtime is when an expiry first found the project missing.
constexpr const char* kMissingFile = "missing";
// Holds the entries that are being removed, so that a new launch never finds half a cache.
constexpr const char* kTrashDirectory = "expired";
// Names each entry, because the cache and state directories are the same if both XDG variables are.
constexpr std::array kExpiringEntries{"files", "layers", "nested-paths", kLastUseFile, kMissingFile};

// Mount points in these directories are often removed when their filesystem is unmounted.
constexpr std::string_view kMountDirectories = "/mnt /media /run /Volumes /net";

// Throws unless `path` exists or fails with ENOENT.
bool is_path_missing(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0) return false;
  if (errno != ENOENT) fail_errno("stat", path);
  return true;
}

std::optional<std::string> read_recorded_mount_point(const Fd& cache) {
  const Fd file = open_no_symlinks(cache.get(), kLastUseFile, O_RDONLY | O_NONBLOCK);
  if (!file && errno == ENOENT) return std::nullopt;
  return read_all(check_syscall(file.get(), "open", kLastUseFile), kLastUseFile);
}

// `ancestor` is the project's innermost ancestor that exists.
bool may_be_unmounted(const Fd& cache, const std::string& ancestor) {
  if (const auto mount_point = read_recorded_mount_point(cache))
    return find_mount_point(ancestor) != *mount_point;
  return ancestor == "/" || ancestor == "/home" || list_directory(ancestor).empty() ||
         std::ranges::any_of(split(kMountDirectories, ' '),
                             [&](std::string_view directory) { return is_within(ancestor, directory); });
}

// Also updates the files in `cache` on which later checks depend.
bool check_project_is_gone(const Fd& cache, const std::string& project) {
  std::string ancestor = project;
  while (is_path_missing(ancestor)) ancestor.resize(get_parent_directory(ancestor).size());
  const auto ancestor_status = get_file_status(ancestor);
  if (!ancestor_status || !S_ISDIR(ancestor_status->st_mode)) return false;
  if (ancestor == project) {
    unlinkat(cache.get(), kMissingFile, 0);
    if (const std::string mount_point = find_mount_point(project);
        read_recorded_mount_point(cache) != mount_point)
      replace_file(kLastUseFile, mount_point, 0600, cache.get());
    return false;
  }
  if (may_be_unmounted(cache, ancestor)) return false;

  const auto get_modification_time = [&](const char* name) {
    return get_file_status(name, cache.get()).transform([](const struct stat& status) {
      return status.st_mtime;
    });
  };
  const time_t now = time(nullptr);
  const time_t last_use_time =
      get_modification_time(kLastUseFile).value_or(get_modification_time("files").value_or(0));
  std::optional<time_t> missing_time = get_modification_time(kMissingFile);
  if (!missing_time || *missing_time < last_use_time) {
    replace_file(kMissingFile, "", 0600, cache.get());
    missing_time = now;
  }
  // Removing or renaming the project has updated its ancestor's mtime, so it has been missing since then too.
  return now - last_use_time >= kMinUnusedSeconds &&
         now - std::min(*missing_time, ancestor_status->st_mtime) >= kMinMissingSeconds;
}

// The record accepts grants in files that are gone. Without it, a new project at that path inherits no trust.
void remove_trust_record(const std::string& state_directory, const std::string& project) {
  const std::string path = get_trust_record_path({.project = project, .state = state_directory});
  // Removes the record, and then its directory and the project's own, if they are empty.
  std::string_view entry = path;
  for (const int flags : {0, AT_REMOVEDIR, AT_REMOVEDIR}) {
    const Fd parent =
        open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(entry)), O_RDONLY | O_DIRECTORY);
    if (!parent || unlinkat(parent.get(), std::string(get_basename(entry)).c_str(), flags) != 0) return;
    entry = get_parent_directory(entry);
  }
}

// A cache that the host lacks is in the project's private home directory.
void remove_private_caches(const std::string& state_directory, const std::string& project) {
  const std::string private_home = get_per_project_directory(state_directory, project) + "/home";
  for (const KnownTool& tool : get_known_tools()) {
    const std::string_view location = tool.host_cache_sources.substr(tool.host_cache_sources.rfind(' ') + 1);
    for (const std::string_view directory :
         split(location.starts_with("~/") ? tool.layered_directories : "", ' ')) {
      const std::string name = join_path(location.substr(2), directory == "." ? "" : directory);
      const std::string path = join_path(private_home, name);
      const Fd parent =
          open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(path)), O_PATH | O_DIRECTORY);
      // Installed packages are the user's data.
      if (parent && find_install_directory(name + "/package").empty())
        remove_tree(std::string(get_basename(path)), parent.get());
    }
  }
}

void expire_project_cache(const Fd& cache, const std::string& project, const std::string& state_directory) {
  remove_tree(kTrashDirectory, cache.get());  // Left by an expiry that was interrupted.
  if (!check_project_is_gone(cache, project)) return;
  // A sandbox can outlive its project. A new one needs the project, so that is checked again under the lock.
  if (flock(cache.get(), LOCK_EX | LOCK_NB) != 0 || !is_path_missing(project)) return;
  remove_trust_record(state_directory, project);
  check_syscall(mkdirat(cache.get(), kTrashDirectory, 0700), "create", kTrashDirectory);
  const Fd trash = open_no_symlinks(cache.get(), kTrashDirectory, O_RDONLY | O_DIRECTORY);
  for (const char* name : kExpiringEntries) {
    if (renameat(cache.get(), name, trash.get(), name) != 0 && errno != ENOENT) fail_errno("move", name);
  }
  remove_private_caches(state_directory, project);
  flock(cache.get(), LOCK_UN);
  remove_tree(kTrashDirectory, cache.get());
}

// `directory` mirrors the host's `path`, as in `get_per_project_directory`.
void expire_caches_below(const Fd& directory, const std::string& path, const std::string& state_directory,
                         int depth) {
  for (const DirectoryEntry& entry : list_directory(".", directory.get())) {
    const Fd child = open_no_symlinks(directory.get(), entry.name, O_RDONLY | O_DIRECTORY);
    if (!child || depth > kMaxProjectDepth) continue;
    const std::string child_path = join_path(path, entry.name.substr(entry.name.starts_with('_') ? 1 : 0));
    try {
      if (entry.name == "_") {
        expire_project_cache(child, path, state_directory);
      } else {
        expire_caches_below(child, child_path, state_directory, depth + 1);
      }
      // A launch may be creating the directories of a path that exists.
      if (is_path_missing(child_path)) unlinkat(directory.get(), entry.name.c_str(), AT_REMOVEDIR);
    } catch (const Error&) {
      // Keeps this entry, and continues with the others.
    }
  }
}

}  // namespace

void expire_caches(const std::string& cache_directory, const std::string& state_directory) {
  const Fd projects = open_no_symlinks(AT_FDCWD, cache_directory + "/projects", O_RDONLY | O_DIRECTORY);
  // The lock admits one expiry at a time.
  if (projects && flock(projects.get(), LOCK_EX | LOCK_NB) == 0)
    expire_caches_below(projects, "/", state_directory, 0);
}

}  // namespace cordon
