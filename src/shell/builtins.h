// Checks bash builtins that set variables, evaluate their arguments or change how later words are
// interpreted.
#pragma once

#include <span>

#include "shell/script_builder.h"

namespace cordon {

// Records the variables that `command` sets. Marks the line unsupported if `command` may run a program that
// the line does not name: for example, `read 'a[$(p)]'` runs p.
void check_builtin(const SimpleCommand& command, ScriptBuilder& builder);

// Checks the `arguments` of `source` or of a shell. A script file is treated like any other program; a script
// supplied by the line, through a pipe or here-document, is marked unsupported.
void check_script_file(std::span<const Word> arguments, ScriptBuilder& builder);

}  // namespace cordon
