#include "cli/subcommands.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "cli/named_fds.h"
#include "policy/explain.h"
#include "prompt/confirmation.h"
#include "sandbox/backend.h"
#include "sandbox/detection.h"
#include "settings/base_directories.h"
#include "settings/trust.h"

namespace cordon {
namespace {

// Returns true if the user accepted the grants at this prompt.
bool prompt_for_trust(const Settings& settings) {
  const std::vector<Entry> grants = get_untrusted_grants(settings);
  if (grants.empty()) return false;
  const TrustRecord record = TrustRecord::load(settings.directories);
  const auto was_declined = [&](const Entry& grant) { return record.was_declined(grant); };
  if (std::all_of(grants.begin(), grants.end(), was_declined)) return false;

  Strings lines{"cordon: this project's settings widen the sandbox:"};
  for (const Entry& grant : grants) lines.push_back("  " + describe_grant(grant));
  lines.emplace_back("Trust them?");
  const std::optional<bool> answer = confirm_on_terminal(lines);
  if (!answer) return false;
  (*answer ? TrustRecord::accept : TrustRecord::decline)(settings.directories, grants);
  return *answer;
}

}  // namespace

Settings load_cli_settings(const CommandLine& command_line, TrustPrompt trust_prompt) {
  Settings settings = load_settings(find_base_directories(), command_line.settings);
  if (trust_prompt == TrustPrompt::show && prompt_for_trust(settings)) {
    settings = load_settings(settings.directories, command_line.settings);
  }
  if (!command_line.quiet) {
    for (const std::string& notice : get_settings_notices(settings)) print_error(notice);
  }
  return settings;
}

void require_outside_sandbox(std::string_view command) {
  if (is_inside_sandbox())
    fail("`{}` does not work inside a sandbox; ask the user to run it in their own terminal", command);
}

Denial predict_access(const Policy& policy, Access access, const std::string& target) {
  Denial result = explain_access(policy, access, target);
  if (result.decision.allowed && access == Access::write && result.target.starts_with('/'))
    result.decision = predict_backend_write_denial(policy, result.target).value_or(result.decision);
  return result;
}

RunRequest build_run_request(const CommandLine& command_line) {
  return {.arguments = command_line.arguments,
          .events_file = command_line.events_file,
          .quiet = command_line.quiet,
          .limits = command_line.limits,
          .session = command_line.session,
          .releases_streams = true,
          .passed_fds = find_named_fds(command_line.arguments)};
}

void print_line(std::string_view line) {
  print_text(escape_unprintable(line) + "\n");
}

void print_text(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) fail_errno("write to standard output");
}

}  // namespace cordon
