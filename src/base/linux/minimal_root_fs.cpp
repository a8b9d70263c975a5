#include "base/linux/minimal_root_fs.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#include "base/error.h"
#include "base/files.h"
#include "base/linux/user_namespace.h"
#include "base/paths.h"

namespace cordon {
namespace {

constexpr unsigned kMoveMountByFds = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;

void enter_namespaces() {
  const UserIdentity identity{geteuid(), getegid()};
  check_syscall(unshare(CLONE_NEWUSER | CLONE_NEWNS), "create user and mount namespaces for a helper");
  // The uid_map and gid_map of a non-dumpable process are owned by root.
  const int was_dumpable = prctl(PR_GET_DUMPABLE);
  prctl(PR_SET_DUMPABLE, 1);
  check_syscall(write_id_maps(identity) ? 0 : -1, "write a helper's UID and GID maps");
  check_syscall(prctl(PR_SET_DUMPABLE, was_dumpable == 1), "restore a helper's dumpable flag");
}

}  // namespace

MinimalRootFs::MinimalRootFs() {
  enter_namespaces();
  const Fd tmpfs_context(
      check_syscall(fsopen("tmpfs", FSOPEN_CLOEXEC), "open a tmpfs context for a helper's root directory"));
  check_syscall(fsconfig(tmpfs_context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0),
                "create a tmpfs for a helper's root directory");
  root_ = Fd(check_syscall(fsmount(tmpfs_context.get(), FSMOUNT_CLOEXEC, 0),
                           "create a mount for a helper's root directory"));
  // Absolute paths still resolve from the old root, underneath this mount.
  check_syscall(move_mount(root_.get(), "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH),
                "attach a helper's root mount");
}

void MinimalRootFs::bind_mount(const Fd& file, const std::string& target_path) const {
  const Fd tree(check_syscall(
      open_tree(file.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH),
      "clone the mount tree at", target_path));
  mount_attr attributes{.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV};
  check_syscall(mount_setattr(tree.get(), "", AT_RECURSIVE | AT_EMPTY_PATH, &attributes, sizeof attributes),
                "restrict", target_path);
  struct stat status{};
  check_syscall(fstat(tree.get(), &status), "stat", target_path);
  Fd mount_point = root_.duplicate();
  const auto components = split(target_path, '/');
  for (size_t index = 0; index < components.size(); ++index) {
    const std::string name(components[index]);
    const bool is_file = index + 1 == components.size() && !S_ISDIR(status.st_mode);
    is_file ? mknodat(mount_point.get(), name.c_str(), S_IFREG, 0)
            : mkdirat(mount_point.get(), name.c_str(), 0755);
    mount_point = open_no_symlinks(mount_point.get(), name, O_PATH);
    if (!mount_point) return;  // `target_path` is behind a symlink in a directory that is already mounted.
  }
  check_syscall(move_mount(tree.get(), "", mount_point.get(), "", kMoveMountByFds), "mount", target_path);
}

void MinimalRootFs::enter() const {
  check_syscall(fchdir(root_.get()), "chdir to a helper's root directory");
  check_syscall(chroot("."), "chroot to a helper's root directory");
}

}  // namespace cordon
