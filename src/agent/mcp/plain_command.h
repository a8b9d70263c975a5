// Detects command lines that can run without a shell, because starting bash takes longer than the rest of a
// tool call.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace cordon::mcp {

struct PlainCommand {
  Strings arguments;
  Strings environment;
};

// Returns the argv and environment that bash would execute in `directory`, if `line` is only a program name
// and literal words.
std::optional<PlainCommand> parse_plain_command(std::string_view line, const std::string& directory,
                                                Strings environment);

}  // namespace cordon::mcp
