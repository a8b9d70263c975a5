// Runs one shell command line through each of cordon's user-facing interfaces.
#pragma once

#include <array>
#include <ostream>
#include <string>

#include "support/process.h"

namespace cordon::test {

enum class Interface { run, bash, session, mcp, hook, library, srt };

inline constexpr std::array kAllInterfaces{Interface::run, Interface::bash, Interface::session,
                                           Interface::mcp, Interface::hook, Interface::library,
                                           Interface::srt};

std::ostream& operator<<(std::ostream& stream, Interface interface);

// Runs `line` in the project, with no way to prompt. For MCP, `status` is parsed from the tool result.
Result run_through(Interface interface, const std::string& line);

}  // namespace cordon::test
