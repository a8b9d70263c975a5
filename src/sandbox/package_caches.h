// Gives each known tool the project's private cache if its host cache is not writable: at the host cache's
// own path where a mount can do that, and else through variables.
#pragma once

#include <string>
#include <vector>

#include "base/fd.h"
#include "policy/env/command_environment.h"
#include "tools/cache_layer.h"
#include "tools/known_tools.h"

namespace cordon {

struct PackageCaches {
  Variables variables;
  std::vector<CacheLayer> layers;
  // For `ViewRequest`: what the project stored of a cache that is now at its own path.
  std::vector<std::pair<std::string, std::string>> stored_caches;
};

// Creates the project's cache directory, and returns whether it exists.
bool create_project_cache(const HostPaths& host_paths);

// Without `is_persistent`, the caches are placed in the temp directory. `writable_mounts` is null without a
// mount namespace.
PackageCaches prepare_package_caches(const Policy& policy, bool is_persistent,
                                     const Strings* writable_mounts);

// Returns the denial that explains why the host cache of `layer` is not visible in the private cache.
Denial make_host_cache_denial(const CacheLayer& layer, std::string_view cause, std::string_view home);

// Opens `directory`, which is below `base_directory`, and creates missing components. Follows no symlinks,
// since a command may have created some there.
Fd create_directories_below(const std::string& base_directory, std::string_view directory);

}  // namespace cordon
