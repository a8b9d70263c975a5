// Wrappers for the mount API from which the sandbox's filesystem is built. All throw on failure.
#pragma once

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/fd.h"

namespace cordon {

// Returns an O_PATH fd for the canonical `path`. A symlink in any component is an error: it was created after
// `path` was resolved.
Fd open_canonical_path(const std::string& path);

// Returns a detached clone of the mounts at and below the canonical `path`.
Fd clone_mount_tree(const std::string& path, int dir_fd = AT_FDCWD);

struct ClonedEntry {
  Fd tree;
  dev_t device = 0;  // This and `inode` are 0 if the filesystem gives no attributes.
  ino_t inode = 0;
};
// Like `clone_mount_tree`, for an entry that a listing gave the S_IFMT bits `type`. Does not throw: `tree` is
// invalid, with errno set, if the entry has since been removed, has changed its type, or is inaccessible.
ClonedEntry clone_directory_entry(int dir_fd, const std::string& name, mode_t type);

// Returns only the type and the identity of `file`, or zeros on failure, as on a disconnected FUSE mount.
// Uses cached attributes, so that a network filesystem whose server is gone does not block the launch.
struct statx stat_cached(const Fd& file);

// The clone of a read-only mount is read-only. Has no effect if the host's own mount is read-only.
void make_mount_writable(const Fd& tree);

// Sets the MOUNT_ATTR_* `flags` recursively on `tree_fd`, and makes it private, so that later host mounts do
// not propagate.
void restrict_mounts(int tree_fd, uint64_t flags);

void attach_mounts(const Fd& tree, const std::string& path);

// Mounts an overlay of the directories `lower_fds`, topmost first. It is read-only if `upper` is empty.
// Returns false, with errno set, on failure.
bool try_mount_overlay(const Fd& mount_point, const std::vector<int>& lower_fds,
                       const std::string& upper = "", const std::string& work = "");

// Makes the overlay at `path`, if there is one, forget the lookups that no process is using.
void drop_overlay_cache(const std::string& path);

// Creates an empty file or directory at `path`, matching the type of `tree`, unless one exists.
void make_mount_point(const Fd& tree, const std::string& path);

}  // namespace cordon
