// Runs a command that the hook has rewritten, under hook-run.sh. The permission decision has already been
// made.
#pragma once

#include <string>

#include "agent/bash_tool.h"

namespace cordon::hook {

// Both functions return the command's exit status and write its final working directory to fd 3.

// Reads the user's shell functions, aliases and options from stdin. `request` supplies the session and the
// limits.
int run_confined_call(const Settings& settings, const BashCall& call, const RunRequest& request, bool is_zsh);

// Ignores the user's shell definitions, which could load a file that a sandboxed command wrote.
int run_unconfined_call(const Settings& settings, const BashCall& call);

}  // namespace cordon::hook
