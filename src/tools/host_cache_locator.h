// Locates a tool's cache on the host.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "settings/config/config.h"
#include "tools/known_tools.h"

namespace cordon {

class HostCacheLocator {
 public:
  explicit HostCacheLocator(const Config& config)
      : directories_(config.directories), masks_(config.credentials.list_masked_files()) {}

  // Returns an absolute path that need not exist, or "" if no source in `KnownTool::host_cache_sources`
  // yields a path.
  std::string find_cache(const KnownTool& tool);

 private:
  std::string resolve_source(std::string_view source);
  std::string expand_path(std::string_view path) const;
  const std::string& read_config_file(std::string_view file);

  const BaseDirectories& directories_;
  std::vector<PathSetting> masks_;
  std::map<std::string_view, std::string> config_contents_;
};

}  // namespace cordon
