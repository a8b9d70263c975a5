#include "tools/cache_layer.h"

#include "base/paths.h"

namespace cordon {

bool CacheLayer::is_triggered_by(std::string_view path) const {
  // Mounting a layer creates the tool's directory, which would make the tool's own mkdir fail.
  if (is_at_host_path())
    return tool->layered_directories == "." ? is_within(path, host_cache) : is_below(path, host_cache);
  return is_within(path, private_cache) ||
         (!tool->trigger_prefix.empty() && get_basename(path).starts_with(tool->trigger_prefix));
}

}  // namespace cordon
