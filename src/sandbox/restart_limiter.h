// Keeps a helper process that dies repeatedly from being restarted in a tight loop.
#pragma once

#include <chrono>
#include <vector>

namespace cordon {

class RestartLimiter {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t kMaxRestarts = 3;
  static constexpr std::chrono::seconds kInterval{60};

  // Returns true, and counts a restart at `now`, unless `kInterval` already contains `kMaxRestarts`.
  bool try_count_restart(Clock::time_point now = Clock::now()) {
    std::erase_if(restart_times_, [&](Clock::time_point time) { return time + kInterval <= now; });
    if (restart_times_.size() >= kMaxRestarts) return false;
    restart_times_.push_back(now);
    return true;
  }

 private:
  std::vector<Clock::time_point> restart_times_;
};

}  // namespace cordon
