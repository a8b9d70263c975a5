#include "broker/fs/lazy_mount_trigger.h"

#include <sys/statvfs.h>

#include <algorithm>

#include "base/file_state.h"
#include "base/files.h"
#include "base/paths.h"

namespace cordon::broker {

bool LazyMountTrigger::mount_if_triggered(std::string_view path) {
  for (size_t index = 0; index < layers_.size(); ++index) {
    if (is_triggered_[index] || !layers_[index].is_triggered_by(path)) continue;
    is_triggered_[index] = true;
    mounted_caches_.push_back(layers_[index].private_cache);
    if (init_.send(message::MountCacheRequest{index})) init_.receive();
    return true;
  }
  return false;
}

bool LazyMountTrigger::is_on_covered_mount(const ResolvedPath& resolved) const {
  struct statvfs status{};
  return std::ranges::any_of(mounted_caches_,
                             [&](std::string_view cache) { return is_below(resolved.path, cache); }) &&
         fstatvfs(resolved.dir_fd.get(), &status) == 0 && (status.f_flag & ST_RDONLY) != 0;
}

void LazyMountTrigger::replace_covered_fds(const Syscall& call) {
  for (const int dir_fd : std::exchange(covered_fds_, {})) {
    const ErrnoOr<Fd> covered = call.caller->open_directory(dir_fd);
    const std::string path = covered ? read_symlink(get_proc_fd_path(*covered)).value_or("") : "";
    if (std::ranges::none_of(mounted_caches_, [&](std::string_view cache) { return is_within(path, cache); }))
      continue;
    if (const Fd directory = open_no_symlinks(AT_FDCWD, path, O_RDONLY | O_DIRECTORY))
      std::ignore = call.inject_fd(directory, dir_fd, true);
  }
}

}  // namespace cordon::broker
