// The hosts that common tools need, according to their documentation.
#pragma once

#include <span>
#include <string_view>

namespace cordon {

struct Preset {
  std::string_view name;
  std::string_view hosts;  // Space-separated allowedDomains entries.
};

std::span<const Preset> get_presets();

}  // namespace cordon
