#include "policy/explain.h"

#include <algorithm>

#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "policy/fs/cached_filesystem_view.h"
#include "policy/fs/home_view.h"
#include "policy/fs/private_paths.h"
#include "tools/devices.h"

namespace cordon {
namespace {

AccessDecision explain_request(const HostRules& hosts, Access access, std::string_view url) {
  const uint16_t default_port = url.starts_with("https") ? 443 : 80;
  url.remove_prefix(url.find("://") + 3);
  url = url.substr(0, url.find_first_of("?#"));
  const std::string_view authority = url.substr(0, url.find('/'));
  const auto target = Target::parse(authority, default_port);
  AccessDecision host_decision = hosts.explain_target(target ? target->to_string() : authority);
  if (!target || !host_decision.allowed || !hosts.requests().has_rules_for(*target) ||
      access == Access::connect)
    return host_decision;
  const auto tunnel_denial = hosts.requests().find_tunnel_denial(*target);
  if (tunnel_denial && default_port == 443 && !hosts.requests().should_inspect(*target))
    return *tunnel_denial;
  const std::string_view path = url.substr(authority.size());
  HostAccessDecision decision =
      hosts.requests().check_request({*target, path.empty() ? "/" : path, access == Access::write});
  if (decision.can_prompt) decision.rule += kPromptSuffix;
  return decision;
}

// Returns whether the innermost entry of `view` that contains `path` is the host's, and gets no cache layer.
bool is_on_host_entry(const HomeView& view, std::string_view path) {
  using enum ViewEntry::Kind;
  const auto entry = std::find_if(view.entries.rbegin(), view.entries.rend(),
                                  [&](const ViewEntry& other) { return is_within(path, other.path); });
  if (entry == view.entries.rend()) return false;
  if (entry->kind == shared) return view.reads.home_classes().classify_path(path) != HomeClass::cache;
  return entry->kind == masked_copy || entry->kind == writable || entry->kind == hidden;
}

// For a `path` that a command cannot write on the host. Returns nullopt unless it writes a version of its
// own.
std::optional<AccessDecision> explain_private_write(const Policy& host_policy, const std::string& path) {
  const std::string_view root = find_private_root(host_policy.host_paths, path);
  if (root.empty()) return std::nullopt;
  HomeView view = scan_home_view(host_policy, {SharedLocations::from_environment(get_process_environment())});
  if (is_on_host_entry(view, path)) return std::nullopt;
  Policy policy = host_policy;
  policy.files.set_read_rules(std::move(view.reads));
  policy.files.enter_private_mounts({{std::string(root)}, {policy.settings.directories.project}},
                                    policy.host_paths);
  AccessDecision decision = policy.files.check_write(path);
  if (!decision.allowed) return std::nullopt;
  if (find_root_base(policy.host_paths, path) == nullptr)
    decision.rule += "; denied on a host without user namespaces";
  return decision;
}

}  // namespace

Denial explain_access(const Policy& policy, Access access, const std::string& target) {
  if (target.starts_with("https://") || target.starts_with("http://"))
    return {access, target, explain_request(policy.hosts, access, target)};
  const bool is_path = access != Access::connect || target.contains('/');
  if (!is_path) return {access, target, policy.hosts.explain_target(target)};

  const BaseDirectories& directories = policy.settings.directories;
  const bool is_home_relative = target == "~" || target.starts_with("~/");
  const std::string path = resolve_path(is_home_relative ? directories.home + target.substr(1)
                                                         : join_path(directories.working, target))
                               .real_path;
  if (access == Access::connect) return {access, path, policy.unix_sockets.check_connect(path)};
  if (access == Access::read) return {access, path, add_shared_locations(policy).files.check_read(path)};
  if (std::ranges::find(kStandardDevices, path) != kStandardDevices.end()) {
    return {access, path, {RuleId::standard_device, true, "a standard device", Origin{}.describe()}};
  }
  CachedFilesystemView filesystem(policy);
  AccessDecision decision = policy.files.check_write(path, FileChange::write, filesystem);
  if (!decision.allowed) decision = explain_private_write(policy, path).value_or(decision);
  return {access, path, std::move(decision)};
}

}  // namespace cordon
