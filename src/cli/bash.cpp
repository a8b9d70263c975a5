#include "agent/bash_tool.h"
#include "cli/subcommands.h"

namespace cordon {

int execute_bash(const CommandLine& command_line) {
  return run_call(load_cli_settings(command_line, TrustPrompt::show),
                  {command_line.script, command_line.unsandboxed}, build_run_request(command_line));
}

}  // namespace cordon
