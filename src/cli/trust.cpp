#include "settings/trust.h"

#include "base/format.h"
#include "cli/subcommands.h"
#include "settings/base_directories.h"
#include "settings/baseline.h"

namespace cordon {

int execute_trust(const CommandLine& command_line) {
  require_outside_sandbox("cordon trust");
  const BaseDirectories directories = find_base_directories();
  if (command_line.revoke) {
    TrustRecord::revoke(directories);
    print_line(format_text("No grant in the settings of {} is trusted now.", directories.project));
    return 0;
  }
  bool has_accepted_changes = false;
  for (const std::string& file : load_settings(directories, {}).files) {
    const Strings changes = accept_sandbox_changes(directories.state, file);
    if (!changes.empty()) print_line(format_text("Accepted what git has changed in {}:", file));
    for (const std::string& change : changes) print_line("  " + change);
    has_accepted_changes |= !changes.empty();
  }
  const Settings settings = load_settings(directories, {});
  const std::vector<Entry> grants = get_untrusted_grants(settings);
  if (grants.empty()) {
    if (!has_accepted_changes)
      print_line(format_text("Nothing in the settings of {} waits for trust.", directories.project));
  } else {
    TrustRecord::accept(directories, grants);
    print_line(format_text("Trusted for {}:", directories.project));
    for (const Entry& grant : grants) print_line("  " + describe_grant(grant));
  }
  for (const auto& [entry, reason] : settings.ignored_entries) {
    if (reason == IgnoredEntry::Reason::untrusted || !is_from_project(entry.origin.source)) continue;
    print_line(format_text("Still ignored: {}: {}", describe_grant(entry), describe_ignore_reason(reason)));
  }
  return 0;
}

}  // namespace cordon
