// One tool's private package cache, layered over the host's cache.
#pragma once

#include <string>
#include <string_view>

#include "tools/known_tools.h"

namespace cordon {

// A private cache that starts with the contents of the host's cache. Neither directory need exist yet.
struct CacheLayer {
  const KnownTool* tool;
  std::string host_cache;
  std::string private_cache;  // Where commands find it.
  std::string stored_cache;   // Its directory in the project's cache.
  bool needs_premount = false;

  bool is_at_host_path() const { return private_cache == host_cache; }

  // Returns whether a change to `path` indicates that the tool is running.
  bool is_triggered_by(std::string_view path) const;
};

}  // namespace cordon
