#include "sandbox/linux/init/mount_api.h"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"

namespace cordon {

Fd open_canonical_path(const std::string& path) {
  Fd file = open_no_symlinks(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
  if (!file) fail_errno("open", path);
  return file;
}

Fd clone_mount_tree(const std::string& path, int dir_fd) {
  const Fd file = open_no_symlinks(dir_fd, path, O_PATH | O_NOFOLLOW);
  const unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH;
  return Fd(check_syscall(open_tree(check_syscall(file.get(), "open", path), "", flags),
                          "clone the mounts at", path));
}

ClonedEntry clone_directory_entry(int dir_fd, const std::string& name, mode_t type) {
  Fd tree(
      open_tree(dir_fd, name.c_str(),
                OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT));
  if (!tree) return {};
  const struct statx status = stat_cached(tree);
  if (status.stx_mode == 0 || (status.stx_mode & S_IFMT) == type)
    return {std::move(tree), makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino};
  errno = ENOENT;
  return {};
}

struct statx stat_cached(const Fd& file) {
  struct statx status{};
  statx(file.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status);
  return status;
}

void make_mount_writable(const Fd& tree) {
  mount_attr writable{.attr_clr = MOUNT_ATTR_RDONLY};
  if (mount_setattr(tree.get(), "", AT_EMPTY_PATH, &writable, sizeof writable) != 0 && errno != EPERM)
    fail_errno("make a mount writable");
}

void restrict_mounts(int tree_fd, uint64_t flags) {
  mount_attr attributes{.attr_set = flags, .propagation = MS_PRIVATE};
  check_syscall(mount_setattr(tree_fd, "", AT_RECURSIVE | AT_EMPTY_PATH, &attributes, sizeof attributes),
                "set the mount attributes");
}

void attach_mounts(const Fd& tree, const std::string& path) {
  const unsigned flags = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;
  check_syscall(move_mount(tree.get(), "", open_canonical_path(path).get(), "", flags), "mount", path);
}

// With index=on, the kernel would reject a lowerdir that is another sandbox's upperdir. `volatile` avoids a
// sync of the whole filesystem at unmount, but leaves a marker in the workdir that makes the next mount fail.
bool try_mount_overlay(const Fd& mount_point, const std::vector<int>& lower_fds, const std::string& upper,
                       const std::string& work) {
  Strings fd_paths;
  // A /proc/self/fd path keeps any comma or colon in the real path out of the mount options.
  for (const int lower_fd : lower_fds) fd_paths.push_back(get_proc_fd_path(lower_fd));
  std::string options = "userxattr,index=off,xino=off,lowerdir=" + join(fd_paths, ":");
  if (!upper.empty()) options += format_text(",upperdir={},workdir={},volatile", upper, work);
  const bool is_mounted = mount("cordon", get_proc_fd_path(mount_point).c_str(), "overlay",
                                MS_NOSUID | MS_NODEV, options.c_str()) == 0;
  // The kernel creates these directories without permissions, which would make the user's `rm -r` fail.
  for (const char* name : {"work", "work/incompat", "work/incompat/volatile"}) {
    if (is_mounted && !upper.empty()) chmod(join_path(work, name).c_str(), S_IRWXU);
  }
  return is_mounted;
}

// Reconfiguring a superblock shrinks its dentry cache, even if no option changes.
void drop_overlay_cache(const std::string& path) {
  const Fd root = open_no_symlinks(AT_FDCWD, path, O_PATH | O_DIRECTORY);
  struct statfs status{};
  if (!root || fstatfs(root.get(), &status) != 0 || status.f_type != OVERLAYFS_SUPER_MAGIC) return;
  const Fd context(fspick(root.get(), "", FSPICK_EMPTY_PATH | FSPICK_CLOEXEC));
  if (context) fsconfig(context.get(), FSCONFIG_CMD_RECONFIGURE, nullptr, nullptr, 0);
}

void make_mount_point(const Fd& tree, const std::string& path) {
  struct stat status{};
  check_syscall(fstat(tree.get(), &status), "fstat the mount for", path);
  if (S_ISDIR(status.st_mode)) return create_directories(path, 0755);
  if (mknod(path.c_str(), S_IFREG, 0) == 0 || errno == EEXIST) return;
  create_directories(std::string(get_parent_directory(path)), 0755);
  check_syscall(mknod(path.c_str(), S_IFREG, 0), "create the mount point", path);
}

}  // namespace cordon
