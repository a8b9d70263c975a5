#include "sandbox/cache_usage.h"

#include <sys/file.h>
#include <sys/wait.h>

#include <cstdlib>
#include <ctime>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/paths.h"
#include "base/spawn.h"

namespace cordon {
namespace {

constexpr time_t kExpiryIntervalSeconds = time_t{24} * 3600;

void start_expiry_if_due(const BaseDirectories& directories) {
  const std::string stamp = directories.cache + "/last-expiry";
  const auto is_recent = [](const std::optional<struct stat>& status) {
    return status && std::abs(time(nullptr) - status->st_mtime) < kExpiryIntervalSeconds;
  };
  const auto stamp_status = get_file_status(stamp);
  if (is_recent(stamp_status)) return;
  // Nothing can have expired in a new cache directory.
  const bool is_due = stamp_status || !is_recent(get_file_status(directories.cache));
  replace_file(stamp, "", 0600);
  if (!is_due) return;
  // The process forks and its parent exits at once, so the caller is left with no child.
  const pid_t pid =
      spawn_detached({get_cordon_path(), kExpirySubcommand, directories.cache, directories.state}, {}, {});
  TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
}

}  // namespace

Fd record_cache_usage(const Policy& policy) {
  if (policy.host_paths.cache.empty()) return {};
  const BaseDirectories& directories = policy.settings.directories;
  Fd lock = open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(policy.host_paths.cache)),
                             O_RDONLY | O_DIRECTORY);
  if (!lock) return {};
  // Never blocks: a command can open the directory and hold an exclusive lock, which stops the expiry as
  // well.
  flock(lock.get(), LOCK_SH | LOCK_NB);
  try {
    if (utimensat(lock.get(), kLastUseFile, nullptr, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
      replace_file(kLastUseFile, find_mount_point(directories.project), 0600, lock.get());
    start_expiry_if_due(directories);
  } catch (const Error&) {
    // The next launch tries again.
  }
  return lock;
}

std::string find_mount_point(std::string directory) {
  const auto get_device = [](const std::string& path) {
    struct stat status{};
    check_syscall(lstat(path.c_str(), &status), "stat", path);
    return status.st_dev;
  };
  for (const dev_t device = get_device(directory); directory != "/";) {
    std::string parent(get_parent_directory(directory));
    if (get_device(parent) != device) break;
    directory = std::move(parent);
  }
  return directory;
}

}  // namespace cordon
