#include "sandbox/linux/landlock_rules.h"

#include "base/error.h"
#include "base/files.h"
#include "journal/layout.h"

namespace cordon {

landlock::Ruleset make_ruleset(const LaunchPlan& plan) {
  using namespace landlock;
  const bool allows_all_sockets = plan.policy.config().network.find_all_unix_sockets_grant().has_value();
  return Ruleset(kAllWriteRights | (plan.mode.has_read_allowlist() ? kReadFile : 0) |
                     (allows_all_sockets ? 0 : kConnectUnix),
                 plan.mode.has_namespaces() ? Ruleset::Tcp::allowed : Ruleset::Tcp::denied);
}

void confine_broker(const LaunchPlan& plan) {
  const landlock::Ruleset rules(landlock::kMakeAndRemove);
  for (const std::string& directory : plan.writable_mounts) rules.allow(directory, landlock::kMakeAndRemove);
  rules.allow(plan.policy.host_paths.temp, landlock::kMakeAndRemove);
  if (journal::is_enabled(plan.policy)) {
    const std::string directory = journal::get_project_journal(plan.policy.settings.directories);
    try {
      if (access(directory.c_str(), F_OK) != 0) create_directories(directory, 0700);
      rules.allow(directory, landlock::kMakeAndRemove);
    } catch (const Error&) {
      // The broker reports each command whose changes it cannot save.
    }
  }
  rules.enforce();
}

void allow_host_paths(const LaunchPlan& plan, const landlock::Ruleset& rules) {
  using namespace landlock;
  // For datagrams, which specify their destination without a connect that the broker could handle.
  for (const PathSetting& grant : plan.policy.config().network.list_unix_sockets()) {
    if (grant.path().glob.empty()) rules.allow(grant.path().real_path, kConnectUnix);
  }
  if (!plan.mode.has_read_allowlist()) return;
  for (const std::string& path : plan.readable_paths) rules.allow(path, kReadFile);
}

}  // namespace cordon
