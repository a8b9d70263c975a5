// The result of one `cordon doctor` check of the host or the settings.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

struct Finding {
  enum class Level { ok, warning, problem };

  Level level;
  std::string subject;
  std::string detail;
  std::string fix;                 // An imperative sentence; empty if no action is needed.
  std::vector<std::string> items;  // The absolute paths or variable names that `detail` summarizes.

  std::string_view level_name() const {
    constexpr std::array kNames{"ok", "warning", "problem"};
    return kNames[static_cast<size_t>(level)];
  }
};

inline bool has_problem(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings,
                             [](const Finding& finding) { return finding.level == Finding::Level::problem; });
}

}  // namespace cordon
