// The resource limits of one command.
#pragma once

#include <chrono>
#include <cstdint>

namespace cordon {

// Zero means unlimited.
struct Limits {
  std::chrono::milliseconds timeout{0};
  uint64_t memory = 0;  // In bytes.
  uint64_t processes = 0;
};

}  // namespace cordon
