// Finds the commands that another command runs: through timeout or env, in sh -c or eval, or after find
// -exec.
#pragma once

#include "shell/parser.h"

namespace cordon {

// Adds `command` to `builder`, followed by each command that it runs. Throws ParseError.
void add_with_inner_commands(SimpleCommand command, ScriptBuilder& builder, ParseContext context);

}  // namespace cordon
