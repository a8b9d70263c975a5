#include "agent/mcp/server.h"
#include "cli/subcommands.h"

namespace cordon {

int execute_mcp(const CommandLine& command_line) {
  // Invalid settings stop the server at startup, and the notices go to the client's log.
  const Settings settings = load_cli_settings(command_line, TrustPrompt::skip);
  mcp::run_server({settings.directories, command_line.settings, command_line.limits});
  return 0;
}

}  // namespace cordon
