// Keeps the entries that cordon itself needs in a project's private home directory, beside the commands' own.
// Commands can change that directory at any time, so no symlink in it is followed. All paths are the host's.
#pragma once

#include <vector>

#include "base/fd.h"
#include "policy/fs/home_view.h"

namespace cordon {

// How a sandbox shows the host's entries in a store.
enum class StoreLayout {
  mount_points,  // The store is mounted at its base directory.
  symlinks,      // An environment variable names the store.
};

// Creates an entry on which the host's file of `type` can be mounted. Its own type is the one that readdir
// reports. Returns false, with errno set, on failure.
bool create_mount_point(int dir_fd, const std::string& name, mode_t type);

// Creates the project's state directory, and returns a shared lock that each sandbox holds while it runs.
Fd lock_private_store(const HostPaths& host_paths);

// Creates the mount points or symlinks and the markers of `view`, and removes outdated ones. Never removes a
// command's file: one that is in the way is renamed, and returns when its name is free again.
void synchronize_private_store(const Policy& policy, const HomeView& view, StoreLayout layout,
                               const Fd& lock);

// Makes the next synchronization check every entry.
void invalidate_private_store(const Fd& lock);

// Returns a denial for each marker that a command has followed since the last call. `host_root` is invalid
// if the caller has the host's root.
std::vector<Denial> take_marker_denials(const HostPaths& host_paths, const HomeView& view,
                                        const Fd& host_root);

}  // namespace cordon
