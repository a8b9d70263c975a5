// Runs the checks that `cordon doctor` and the panel's Dependencies tab report.
#pragma once

#include <vector>

#include "doctor/finding.h"
#include "settings/load.h"

namespace cordon {

// Checks the host, each enforcement layer and the settings. Errors are returned as findings, not thrown.
std::vector<Finding> run_diagnostics(const BaseDirectories& directories,
                                     const CommandLineSettings& command_line);

// Width of the column that holds the level name.
inline constexpr int kFindingIndent = 9;
Strings format_finding(const Finding& finding);

}  // namespace cordon
