// The plan of a launch, computed from the policy before any namespace exists.
#pragma once

#include <sched.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/directory_change_poller.h"
#include "policy/fs/home_view.h"
#include "sandbox/command.h"
#include "sandbox/package_caches.h"
#include "seccomp/isolation_mode.h"

namespace cordon {

struct LaunchPlan {
  const Policy& policy;
  const Command& command;
  IsolationMode mode;
  Variables variables;  // The changes to a command's environment.
  std::string git_excludes;
  Strings environment;
  cpu_set_t cpu_affinity{};  // The caller's affinity mask.

  pid_t caller_session_id = 0;  // Set only without namespaces.
  std::string terminal;         // The host path of the caller's terminal, if a standard stream is a terminal.

  // Directories, none below another on the same mount. The broker restricts writes in them to the policy.
  Strings writable_mounts;
  Strings devices;  // Granted paths under /dev.
  std::vector<CacheLayer> cache_layers;

  ViewRequest view_request;
  std::optional<HomeView> view;  // As of the launch.
  PrivateMounts private_mounts;  // Empty without namespaces.
  Fd store_lock;                 // Invalid if there are no stores on disk.
  std::string
      temp_layers;  // Where a session keeps its versions of /tmp and /var/tmp. Else they are in memory.

  // The allowlist, if `mode.has_read_allowlist()`.
  Strings readable_paths;
  // The directories whose entries `readable_paths` lists individually.
  DirectoryChangePoller split_directories;

  bool is_writable_mount(std::string_view path) const {
    return std::ranges::contains(view_request.writable_mounts, path);
  }
  bool is_root_writable() const { return is_writable_mount("/"); }
};

// The temp directory must exist.
LaunchPlan make_launch_plan(const Policy& policy, const Command& command, bool has_namespaces);

}  // namespace cordon
