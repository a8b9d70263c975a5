// Formats the approval prompt for a command line, so that the displayed text is exactly what will run.
#pragma once

#include <string_view>

#include "base/text.h"
#include "permissions/decision.h"

namespace cordon {

Strings format_command_prompt(std::string_view line, const BashDecision& decision, const Strings& warnings);

}  // namespace cordon
