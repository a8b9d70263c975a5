// Evaluates the broker's own rules for a write without starting a sandbox.
#pragma once

#include <optional>
#include <string>

#include "policy/policy.h"

namespace cordon::broker {

// For a canonical `path` that `policy` allows a command to write. Returns the denial that the broker would
// report for a write by any program, if there is one. Changes no file.
std::optional<AccessDecision> predict_write_denial(const Policy& policy, const std::string& path);

}  // namespace cordon::broker
