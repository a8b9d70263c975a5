// Verifies each enforcement layer by running real commands in a temporary project.
#pragma once

#include <optional>
#include <vector>

#include "doctor/finding.h"

namespace cordon {

// The first finding reports whether a sandbox starts; if not, no other finding is returned. Settings files
// are ignored. `namespace_fix` is set only on Linux.
std::vector<Finding> probe_layers(const std::optional<std::string>& namespace_fix);

}  // namespace cordon
