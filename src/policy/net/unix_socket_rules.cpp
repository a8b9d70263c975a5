#include "policy/net/unix_socket_rules.h"

#include "base/format.h"

namespace cordon {

UnixSocketRules::UnixSocketRules(const Config& config) : home_(config.directories.home) {
  for (const PathSetting& grant : config.network.list_unix_sockets())
    allows_.push_back(make_path_rule(grant));
  if (const std::optional<Setting> grant = config.network.find_all_unix_sockets_grant())
    allows_.push_back({PathPattern("/"), RuleId::allow_all_unix_sockets, grant->describe(), grant->origin()});
}

AccessDecision UnixSocketRules::check_connect(std::string_view path) const {
  const bool is_interop = is_within(path, kWslInteropDirectory);
  for (const PathRule& rule : allows_) {
    if (is_interop && !is_within(rule.pattern.literal_prefix(), kWslInteropDirectory)) continue;
    if (rule.pattern.matches_subtree(path)) return {rule.id, true, rule.name, rule.origin.describe()};
  }
  if (is_interop) {
    return make_built_in_denial(RuleId::wsl_interop, "a Windows program would run outside the sandbox",
                                "run it outside, or add it to sandbox.excludedCommands");
  }
  // Routine, because the C library tries the nscd, systemd and syslog sockets wherever they exist.
  return add_suggestion(
      make_built_in_denial(
          RuleId::host_unix_socket, "the host's Unix sockets are denied by default",
          format_text("add \"{}\" to sandbox.network.allowUnixSockets", abbreviate_home(path, home_)), true),
      Suggestion::Kind::allow_unix_socket);
}

}  // namespace cordon
