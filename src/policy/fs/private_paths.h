// Finds the directories of which a command gets private versions, and maps between them and their stores.
#pragma once

#include <string>
#include <string_view>

#include "policy/host_paths.h"
#include "settings/config/config.h"

namespace cordon {

// A private entry that the host also has is a dangling symlink until a command creates it. This **marker**
// leads through `kMarkerSymlink`, whose atime shows whether any marker was followed, into `kMarkerDirectory`.
// A program that resolves the marker and then creates its target therefore works too. Both names are relative
// to a store.
inline constexpr std::string_view kMarkerDirectory = ".cordon-private";
inline constexpr std::string_view kMarkerSymlink = ".cordon-private/via";

// Returns the target of the marker at `relative_path` in a store.
std::string get_marker_target(std::string_view relative_path);
// The inverse, for the last component of that target.
std::string get_marked_path(std::string_view target_name);

// Returns a random name for a sandbox's temp directory, and recognizes one.
std::string generate_sandbox_temp_name();
bool is_sandbox_temp_name(std::string_view name);

// Fills in the private bases and temp directories. `host_paths.temp` must be set.
void find_private_directories(const Config& config, bool can_store_state, HostPaths& host_paths);

// Returns the outermost base that contains the host's `path`, or whose store contains `store_path`, or null.
const PrivateBase* find_root_base(const HostPaths& host_paths, std::string_view path);
const PrivateBase* find_base_of_store(const HostPaths& host_paths, std::string_view store_path);

// Returns the narrowest outermost base or private temp directory that contains `path`, or "".
std::string_view find_private_root(const HostPaths& host_paths, std::string_view path);

// Returns whether `path` is on one of `writable_mounts` that the private directory `private_root` does not
// cover.
bool is_on_writable_mount(std::string_view path, std::string_view private_root,
                          const Strings& writable_mounts);

// Returns where the project's version of the host's `path` is stored, or "" if `path` is in no base.
std::string get_store_path(const HostPaths& host_paths, std::string_view path);

}  // namespace cordon
