#include "agent/bash_tool.h"
#include "base/json.h"
#include "cli/subcommands.h"

namespace cordon {

int execute_check(const CommandLine& command_line) {
  const Settings settings = load_cli_settings(command_line, TrustPrompt::skip);
  const BashDecision decision = check_call(settings, {command_line.script, command_line.unsandboxed});
  Json response =
      Json::object({{"decision", Json::string(get_action_name(decision.action))},
                    {"sandboxed", Json::boolean(decision.execution_mode == ExecutionMode::confined)},
                    {"reason", Json::string(decision.reason)}});
  if (!decision.remedy.empty()) response.add_member("remedy", Json::string(decision.remedy));
  print_text(to_json(response) + "\n");
  return 0;
}

}  // namespace cordon
