// Translates the policy into a profile for Seatbelt, the macOS sandbox. The translation is pure, so it is
// tested on Linux too.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "policy/policy.h"

namespace cordon::seatbelt {

// The per-launch inputs of the profile.
struct LaunchParameters {
  std::string sandbox_tag;  // Identifies the sandbox's processes, and its entries in the system log.
  uint16_t proxy_port = 0;
  std::string terminal;                 // The caller's terminal device, if the command shares it.
  std::string sessions_directory;       // Inaccessible regardless of any grant.
  std::vector<PathRule> derived_rules;  // Protected paths that were found by scanning the filesystem.
};

// Where Seatbelt cannot express the policy exactly, the profile denies more. Throws `Error` for a rule that
// cannot be expressed at all.
std::string make_profile(const Policy& policy, const LaunchParameters& launch);

}  // namespace cordon::seatbelt
