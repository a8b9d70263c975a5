#include "base/error.h"
#include "base/format.h"
#include "cli/subcommands.h"
#include "policy/build_policy.h"

namespace cordon {

int execute_why(const CommandLine& command_line) {
  const Policy policy = build_policy(load_cli_settings(command_line, TrustPrompt::skip));
  const auto [access, target, decision, command] =
      predict_access(policy, command_line.access, command_line.target);
  print_line(
      format_text("{}: {} {}", decision.allowed ? "allowed" : "denied", get_access_name(access), target));
  print_line(format_text("  rule: {} ({})", decision.rule, decision.origin));
  if (!decision.allowed && !decision.remedy.empty()) print_line("  to allow it: " + decision.remedy);
  return decision.allowed ? 0 : 1;
}

}  // namespace cordon
