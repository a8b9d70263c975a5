#include "session/run.h"

#include "cli/subcommands.h"

namespace cordon {

int execute_run(const CommandLine& command_line) {
  return load_and_run_confined([&] { return load_cli_settings(command_line, TrustPrompt::show); },
                               build_run_request(command_line));
}

}  // namespace cordon
