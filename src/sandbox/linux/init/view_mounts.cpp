#include "sandbox/linux/init/view_mounts.h"

#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/paths.h"
#include "policy/fs/private_paths.h"
#include "sandbox/linux/init/mount_api.h"
#include "sandbox/linux/private_store.h"
#include "sandbox/package_caches.h"

namespace cordon {

Fd ViewMounts::clone_masked_copy(const ViewEntry& entry, Mount& mount) {
  struct stat original{};
  if (fstatat(source_directory_.fd.get(), std::string(get_basename(entry.path)).c_str(), &original,
              AT_SYMLINK_NOFOLLOW) != 0)
    return {};
  mount.source = masks_.allocate_source_path();
  const Fd file(open(mount.source.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, original.st_mode & 0777));
  const std::array<timespec, 2> times{original.st_atim, original.st_mtim};
  if (!file || !write_all(file.get(), entry.content) || futimens(file.get(), times.data()) != 0)
    fail_errno("write the sandbox's version of", entry.path);
  Fd tree(check_syscall(open_tree(file.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH),
                        "clone a mount for", entry.path));
  restrict_mounts(tree.get(), MOUNT_ATTR_RDONLY);
  return tree;
}

// Returns an invalid fd, with errno set, if the host's file has just been removed or is inaccessible.
Fd ViewMounts::clone_source(const ViewEntry& entry, Mount& mount) {
  const std::string& source = entry.kind == ViewEntry::Kind::stored_cache ? entry.content : entry.path;
  if (const std::string_view parent = get_parent_directory(source); parent != source_directory_.path) {
    source_directory_.path = parent;
    source_directory_.fd = host_.open_host_directory(source_directory_.path);
  }
  errno = ENOENT;
  if (!source_directory_.fd) return {};
  if (entry.kind == ViewEntry::Kind::masked_copy) return clone_masked_copy(entry, mount);
  auto [tree, device, inode] =
      clone_directory_entry(source_directory_.fd.get(), std::string(get_basename(source)), entry.type);
  if (!tree) return {};
  mount.device = device;
  mount.inode = inode;
  if (entry.kind != ViewEntry::Kind::shared) {
    make_mount_writable(tree);
  } else if (plan_.is_root_writable()) {
    restrict_mounts(tree.get(), MOUNT_ATTR_RDONLY);
  }
  return std::move(tree);
}

void ViewMounts::attach_entry(const Fd& tree, const ViewEntry& entry) {
  const std::string name(get_basename(entry.path));
  if (const std::string_view parent = get_parent_directory(entry.path); parent != target_directory_.path) {
    target_directory_.path = parent;
    target_directory_.fd = open_no_symlinks(AT_FDCWD, target_directory_.path, O_PATH | O_DIRECTORY);
    if (!target_directory_.fd) target_directory_.fd = create_directories_below("/", parent);
  }
  const int dir_fd = target_directory_.fd.get();
  if (move_mount(tree.get(), "", dir_fd, name.c_str(), MOVE_MOUNT_F_EMPTY_PATH) == 0) return;
  const int error = errno;
  const PrivateBase* base = find_root_base(plan_.policy.host_paths, entry.path);
  if (plan_.store_lock && base != nullptr && base->name != kRuntimeBaseName)
    invalidate_private_store(plan_.store_lock);
  errno = error;
  if (error != ENOENT) fail_errno("mount", entry.path);
  // A store in memory has no mount points, and another sandbox may have removed one.
  create_mount_point(dir_fd, name, entry.type);
  check_syscall(move_mount(tree.get(), "", dir_fd, name.c_str(), MOVE_MOUNT_F_EMPTY_PATH), "mount",
                entry.path);
}

void ViewMounts::mount_entry(const ViewEntry& entry) {
  Mount mount{entry.kind, entry.content};
  if (entry.kind == ViewEntry::Kind::hidden) {
    masks_.hide_entry(entry.path, entry.type, [&](const Fd& tree) { attach_entry(tree, entry); });
  } else if (const Fd tree = clone_source(entry, mount)) {
    attach_entry(tree, entry);
  } else if (is_inaccessible_errno()) {
    return;
  } else {
    fail_errno("clone the mounts at", entry.path);
  }
  mounts_.emplace(entry.path, std::move(mount));
}

void ViewMounts::adopt_shared_entries(const std::vector<namespace_helper::MountedEntry>& entries) {
  for (const auto& [path, device, inode] : entries)
    mounts_.emplace(path, Mount{.kind = ViewEntry::Kind::shared, .device = device, .inode = inode});
}

void ViewMounts::mount_entries(const HomeView& view, std::string_view root) {
  using enum ViewEntry::Kind;
  for (const ViewEntry& entry : view.entries) {
    if (entry.kind == directory || entry.kind == marker || entry.type == 0 || mounts_.contains(entry.path) ||
        find_private_root(plan_.policy.host_paths, entry.path) != root ||
        (entry.kind == writable && plan_.is_writable_mount(entry.path)))
      continue;
    mount_entry(entry);
  }
  source_directory_ = {};
  target_directory_ = {};
}

bool ViewMounts::is_current(const std::string& path, const Mount& mount, const ViewEntry& entry) const {
  if (entry.kind != mount.kind || entry.type == 0 || entry.content != mount.content) return false;
  if (!mount.source.empty()) {
    // The kernel detaches a mount on a host's file when the host replaces that.
    return is_same_file(open_no_symlinks(AT_FDCWD, path, O_PATH),
                        open_no_symlinks(AT_FDCWD, mount.source, O_PATH));
  }
  if (mount.inode == 0) return true;
  const Fd file = host_.open_path(mount.kind == ViewEntry::Kind::stored_cache ? mount.content : path,
                                  O_PATH | O_NOFOLLOW);
  const struct statx status = stat_cached(file);
  return makedev(status.stx_dev_major, status.stx_dev_minor) == mount.device && status.stx_ino == mount.inode;
}

bool ViewMounts::unmount_outdated(const HomeView& view) {
  std::map<std::string_view, const ViewEntry*> entries;
  for (const ViewEntry& entry : view.entries) entries.emplace(entry.path, &entry);
  const auto contains_writable_mount = [&](std::string_view path) {
    return std::ranges::any_of(plan_.view_request.writable_mounts,
                               [&](const std::string& mount_point) { return is_below(mount_point, path); });
  };
  Strings unmounted;
  bool is_complete = true;
  std::erase_if(mounts_, [&](const auto& mounted) {
    const auto& [path, mount] = mounted;
    const auto is_ancestor = [&](const std::string& other) { return is_below(path, other); };
    const auto found = entries.find(path);
    if (std::ranges::none_of(unmounted, is_ancestor)) {
      if (found != entries.end() && is_current(path, mount, *found->second)) return false;
      if (contains_writable_mount(path)) return is_complete = false;
      // A cache has its overlays on top. An open file keeps a detached mount until it is closed.
      while (umount2(path.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW) == 0) continue;
      unmounted.push_back(path);
    }
    if (!mount.source.empty()) unlink(mount.source.c_str());
    masks_.forget_markers(path);
    return true;
  });
  // A new mount there would cover the writable directory.
  return is_complete && std::ranges::none_of(view.entries, [&](const ViewEntry& entry) {
           return entry.kind != ViewEntry::Kind::directory && !mounts_.contains(entry.path) &&
                  contains_writable_mount(entry.path);
         });
}

}  // namespace cordon
