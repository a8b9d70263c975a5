// Parses Seatbelt's entries in the system log into denials.
#pragma once

#include <optional>
#include <string_view>

#include "policy/policy.h"

namespace cordon::seatbelt {

// `line` is a line of `log stream --style ndjson`. Returns nullopt if it lacks `sandbox_tag` or is
// irrelevant.
std::optional<Denial> parse_logged_denial(std::string_view line, std::string_view sandbox_tag,
                                          const Policy& policy, FilesystemView& filesystem);

}  // namespace cordon::seatbelt
