#include "settings/presets.h"

#include <array>

namespace cordon {

std::span<const Preset> get_presets() {
  constexpr std::string_view kPythonIndex = "pypi.org:443 files.pythonhosted.org:443";
  // clang-format off
  static constexpr auto kPresets = std::to_array<Preset>({
      {"npm",    "registry.npmjs.org:443 registry.yarnpkg.com:443"},
      {"pip",    kPythonIndex},
      {"uv",     kPythonIndex},
      {"cargo",  "index.crates.io:443 static.crates.io:443 crates.io:443"},
      {"go",     "proxy.golang.org:443 sum.golang.org:443"},
      {"maven",  "repo.maven.apache.org:443 repo1.maven.org:443"},
      {"github", "github.com:443 github.com:22 ssh.github.com:443 api.github.com:443 codeload.github.com:443 "
                 "raw.githubusercontent.com:443 objects.githubusercontent.com:443 "
                 "release-assets.githubusercontent.com:443"},
  });
  // clang-format on
  return kPresets;
}

}  // namespace cordon
