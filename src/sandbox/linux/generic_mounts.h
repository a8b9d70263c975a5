// The mounts that depend on no setting: /dev, and the overlays of /tmp and /var/tmp. The namespace helper
// builds them in a mount namespace of its own while the supervisor plans the launch, and init attaches the
// clones.
#pragma once

#include <map>
#include <string>

#include "protocol/sandbox.h"

namespace cordon {

// In /dev, the directory that holds the sandbox's files in memory. Commands cannot list it.
inline constexpr const char* kMaskSourceDirectory = "/dev/.cordon";
// See `get_temp_layer_directory`. A session mounts its directory on disk here.
inline constexpr const char* kTempLayersDirectory = "/dev/.cordon/temp";

struct GenericMounts {
  Fd dev;
  std::map<std::string, Fd> temp_overlays;  // By mount point. Lacks those that the kernel has rejected.
  // Init throws it only after `mount_new_procfs`, which diagnoses a host that denies mounting.
  std::optional<message::Failure> failure;
};

// Moves the caller to a new mount namespace, and returns detached trees. Its IDs must be mapped.
GenericMounts build_generic_mounts();

}  // namespace cordon
