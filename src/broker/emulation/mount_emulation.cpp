#include "broker/emulation/mount_emulation.h"

#include <algorithm>

#include "base/paths.h"
#include "broker/transport/process_ancestry.h"

namespace cordon::broker {
namespace {

constexpr std::string_view kSharedMemoryDirectory = "/dev/shm";

}  // namespace

MountEmulation::MountEmulation(const LaunchDescription& launch)
    : mount_points_(launch.writable_mounts),
      sandbox_shm_directory_(launch.policy.host_paths.temp + "/.cordon-shm") {
  mount_points_.push_back(launch.policy.host_paths.temp);
  std::ranges::sort(mount_points_);
}

// Returns a 1-based index into `mount_points_`, or 0 if no entry contains `path`.
size_t MountEmulation::find_mount_index(std::string_view path) const {
  size_t mount_index = mount_points_.size();
  while (mount_index > 0 && !is_within(path, mount_points_[mount_index - 1])) --mount_index;
  return mount_index;
}

bool MountEmulation::is_host_shared_memory(std::string_view path) const {
  if (!is_within(path, kSharedMemoryDirectory)) return false;
  const size_t mount_index = find_mount_index(path);
  return mount_index == 0 || !is_below(mount_points_[mount_index - 1], kSharedMemoryDirectory);
}

std::string MountEmulation::redirect_path(const std::string& path) const {
  if (!is_within(path, kSharedMemoryDirectory) || !is_host_shared_memory(normalize_path(path))) return path;
  const mode_t saved_umask = umask(0);
  mkdir(sandbox_shm_directory_.c_str(), S_IRWXU);
  umask(saved_umask);
  return sandbox_shm_directory_ + path.substr(kSharedMemoryDirectory.size());
}

ErrnoOr<void> MountEmulation::validate_path(ResolvedPath& resolved) const {
  if (!resolved.path.starts_with('/')) return {};
  if (is_host_shared_memory(resolved.path)) return Errno(EACCES);
  if (const pid_t tid = parse_proc_tid(resolved.path); tid != 0 && !is_sandbox_descendant(tid))
    return Errno(ENOENT);
  resolved.mount_index = find_mount_index(get_parent_directory(resolved.path));
  return {};
}

pid_t parse_proc_tid(std::string_view path) {
  if (!is_below(path, "/proc")) return 0;
  const std::string_view relative_path = get_relative_path(path, "/proc");
  // The path of an exited task may end in " (deleted)".
  return static_cast<pid_t>(
      parse_number(relative_path.substr(0, relative_path.find_first_of("/ "))).value_or(0));
}

}  // namespace cordon::broker
