#include "cli/subcommands.h"
#include "policy/net/host_rules.h"
#include "settings/listing.h"

namespace cordon {

int execute_config(const CommandLine& command_line) {
  const Settings settings = load_cli_settings(command_line, TrustPrompt::skip);
  const HostRules hosts(settings);  // Throws for a malformed host pattern, as a run would.
  if (command_line.json) {
    print_text(to_json(settings_to_json(settings), 2) + "\n");
  } else {
    print_text(join(format_settings_lines(settings), "\n") + "\n");
  }
  return 0;
}

}  // namespace cordon
