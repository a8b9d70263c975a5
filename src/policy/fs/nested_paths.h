// Finds the entries deep in a project that can point host programs to other paths: nested repositories, whose
// config can name any path, and symlinks among the protected names.
#pragma once

#include <chrono>

#include "base/fd.h"
#include "policy/policy.h"

namespace cordon {

class NestedPaths {
 public:
  using Clock = std::chrono::system_clock;

  // Scans every directory of the project except dependency directories. If the scan is slow, reuses a recent
  // result from the project's cache.
  static NestedPaths load_or_scan(const Policy& policy);

  // Returns whether the result is older than `cost_factor` times the scan's duration, which limits scanning
  // to 1/`cost_factor` of the elapsed time.
  bool is_expired(int cost_factor) const;
  static constexpr int kDefaultCostFactor = 200;

  Strings worktrees;
  Strings bare_repositories;
  Strings symlinks;

 private:
  void scan_directory(const Policy& policy, const Fd& directory, const std::string& path, bool is_protected);
  bool load(const std::string& file);
  void save(const std::string& file) const;

  Clock::time_point scan_time_;
  Clock::duration scan_duration_{};
};

}  // namespace cordon
