// Without a mount namespace, the broker resolves paths in the host's tree. This class emulates the effect of
// the sandbox's mounts on a path.
#pragma once

#include "broker/core/launch_description.h"
#include "broker/core/resolved_path.h"

namespace cordon::broker {

class MountEmulation {
 public:
  explicit MountEmulation(const LaunchDescription& launch);

  // Maps /dev/shm to a subdirectory of the temp directory.
  std::string redirect_path(const std::string& path) const;

  // Fails for a path in the host's /dev/shm, or in the /proc directory of a process outside the sandbox.
  // Otherwise sets `resolved.mount_index`.
  ErrnoOr<void> validate_path(ResolvedPath& resolved) const;

 private:
  size_t find_mount_index(std::string_view path) const;
  bool is_host_shared_memory(std::string_view path) const;

  Strings mount_points_;  // The emulated mount points, parents first.
  std::string sandbox_shm_directory_;
};

// Returns the TID that the /proc path `path` belongs to, or 0.
pid_t parse_proc_tid(std::string_view path);

}  // namespace cordon::broker
