#include "supervisor/ssh_key_service.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "policy/env/command_environment.h"

namespace cordon {
namespace {

constexpr size_t kMaxFilters = 64;
constexpr size_t kMaxKeyFiles = 100;
constexpr size_t kMaxConnectedTargets = 256;
constexpr size_t kMaxLikelyHosts = 32;  // Each host costs a lookup.

}  // namespace

SshKeyService::SshKeyService(const Policy& policy, Callbacks callbacks)
    : policy_(policy),
      callbacks_(std::move(callbacks)),
      allowed_uses_(parse_allowed_key_uses(policy.settings)) {}

ssh::FilterConfig SshKeyService::make_filter_config() const {
  const std::string ssh_directory = policy_.settings.directories.home + "/.ssh";
  Strings hidden_keys;
  Strings readable_keys;
  for (const DirectoryEntry& entry : list_directory(ssh_directory)) {
    const std::string file = join_path(ssh_directory, entry.name);
    if (entry.name.ends_with(".pub") || !get_file_status(file + ".pub") ||
        hidden_keys.size() + readable_keys.size() == kMaxKeyFiles)
      continue;
    (policy_.files.read_rules().is_hidden(resolve_path(file).real_path) ? hidden_keys : readable_keys)
        .push_back(file);
  }
  std::ranges::sort(hidden_keys);
  Strings known_hosts{ssh_directory + "/known_hosts", "/etc/ssh/ssh_known_hosts"};
  // In a writable known_hosts file, a command could give any server an approved name.
  std::erase_if(known_hosts, [&](const std::string& file) {
    return !get_file_status(file) || policy_.files.check_write(resolve_path(file).real_path).allowed;
  });
  return {policy_.settings.directories.state, get_host_ssh_agent_path(), std::move(hidden_keys),
          std::move(readable_keys), std::move(known_hosts)};
}

void SshKeyService::report_denial(Denial denial, CommandId command) const {
  denial.command = command;
  denial.decision.allowed = false;
  callbacks_.report_denial(denial);
}

void SshKeyService::serve_client(const Fd& client, CommandId command) try {
  if (!should_filter_ssh_agent(policy_)) return;
  if (filters_.size() == kMaxFilters) fail("the limit of {} open connections has been reached", kMaxFilters);
  HelperProcess<ssh::SupervisorEnd> process("cordon-ssh-filter");
  if (!process.channel().send(ssh::Serve{attach_fd(client), make_filter_config()}))
    fail("cannot send the configuration to cordon-ssh-filter");
  filters_.push_back({std::move(process), command});
} catch (const Error& error) {
  report_denial({Access::create, "a connection to your SSH agent",
                 make_built_in_denial(RuleId::ssh_agent_failed, error.what())},
                command);
}

void SshKeyService::record_connection(const Target& target) {
  std::erase(connected_targets_, target);
  if (connected_targets_.size() == kMaxConnectedTargets) connected_targets_.erase(connected_targets_.begin());
  connected_targets_.push_back(target);
}

std::vector<Target> SshKeyService::list_likely_hosts() const {
  std::vector<Target> targets(connected_targets_.rbegin(), connected_targets_.rend());
  std::ranges::stable_partition(targets,
                                [](const Target& target) { return target.port != 80 && target.port != 443; });
  if (targets.size() > kMaxLikelyHosts) targets.resize(kMaxLikelyHosts);
  return targets;
}

void SshKeyService::watch(Poller& poller) {
  for (const FilterProcess& filter : filters_) {
    const int fd = filter.process.channel().fd();
    poller.watch_readable(fd, [this, fd] { handle_readable_channel(fd); });
  }
}

void SshKeyService::handle_readable_channel(int fd) {
  const auto filter = std::ranges::find_if(
      filters_, [&](const FilterProcess& candidate) { return candidate.process.channel().fd() == fd; });
  if (filter != filters_.end() && filter->process.channel().is_ready() && !receive_message(*filter))
    filters_.erase(filter);
}

// Returns false if `filter` has closed its channel or sent a malformed message.
bool SshKeyService::receive_message(FilterProcess& filter) {
  const ssh::SupervisorEnd& channel = filter.process.channel();
  std::optional<ssh::ToSupervisor> message;
  try {
    message = channel.receive();
  } catch (const Error&) {
    return false;
  }
  if (!message) return false;
  dispatch_message(
      *message,
      [&](const ssh::ListConnectedTargets&) { channel.send(ssh::ConnectedTargets{list_likely_hosts()}); },
      [&](const ssh::AuthorizeKeyUse& request) { authorize_use(filter, request.use); },
      [&](const Denial& denial) { report_denial(denial, filter.command); });
  return true;
}

void SshKeyService::authorize_use(FilterProcess& filter, const KeyUse& requested_use) {
  // Without a fingerprint, an approval would apply to every key.
  const std::optional<KeyUse> parsed_use = KeyUse::parse(requested_use.to_string());
  if (!parsed_use || parsed_use->fingerprint.empty()) return filter.send_decision(false);
  const KeyUse& use = *parsed_use;
  const auto includes_use = [&](const KeyUse& known) { return known.includes(use); };
  if (std::ranges::any_of(allowed_uses_, includes_use)) return filter.send_decision(true);
  const bool is_prompt_pending = std::ranges::any_of(filters_, [&](const FilterProcess& other) {
    return other.pending_use && includes_use(*other.pending_use);
  });
  filter.pending_use = use;
  if (std::ranges::any_of(denied_uses_, includes_use)) return resolve_prompt(use, PromptAnswer::no);
  if (!is_prompt_pending) callbacks_.request_approval(use);
}

void SshKeyService::resolve_prompt(const KeyUse& use, PromptAnswer answer) {
  const bool is_approved = is_approval(answer);
  if (is_approved) allowed_uses_.push_back(use);
  if (answer == PromptAnswer::no &&
      std::ranges::none_of(denied_uses_, [&](const KeyUse& known) { return known.includes(use); }))
    denied_uses_.push_back(use);
  for (FilterProcess& filter : filters_) {
    if (!filter.pending_use || !use.includes(*filter.pending_use)) continue;
    if (!is_approved) report_denial(make_key_denial(use, answer == PromptAnswer::no), filter.command);
    filter.pending_use.reset();
    filter.send_decision(is_approved);
  }
}

}  // namespace cordon
