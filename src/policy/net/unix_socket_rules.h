// Decides which of the host's Unix sockets a command may connect to. Sockets created inside the sandbox need
// no rule.
#pragma once

#include <string>
#include <vector>

#include "policy/events.h"
#include "policy/fs/path_pattern.h"

namespace cordon {

// WSL starts unconfined Windows programs through the sockets in this directory. Only an entry whose path is
// within the directory allows them.
inline constexpr const char* kWslInteropDirectory = "/run/WSL";

class UnixSocketRules {
 public:
  explicit UnixSocketRules(const Config& config);
  AccessDecision check_connect(std::string_view path) const;
  const std::vector<PathRule>& allows() const { return allows_; }

 private:
  std::string home_;
  std::vector<PathRule> allows_;
};

}  // namespace cordon
