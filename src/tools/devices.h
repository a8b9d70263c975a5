// The device files that every sandbox has.
#pragma once

#include <array>
#include <string_view>

namespace cordon {

inline constexpr auto kStandardDevices = std::to_array<std::string_view>(
    {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"});

}  // namespace cordon
