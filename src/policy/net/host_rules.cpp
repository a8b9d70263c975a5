#include "policy/net/host_rules.h"

#include <netinet/in.h>

#include <algorithm>

#include "base/format.h"
#include "policy/entry_rule_id.h"

namespace cordon {
namespace {

constexpr uint16_t kHttpsPort = 443;

bool is_default_loopback(const Address& address) {
  return address.is_loopback() && (!address.is_v4() || address.v4() == INADDR_LOOPBACK);
}

std::string format_allow_domain_remedy(std::string_view pattern) {
  return format_text("add \"{}\" to sandbox.network.allowedDomains, or pass --allow-domain {}", pattern,
                     quote_shell_word(pattern));
}

}  // namespace

// A custom deny reason replaces the remedy, because its author says there what to do instead.
AccessDecision HostRules::Rule::to_denial() const {
  return reason.empty() ? AccessDecision{id, false, text, origin, "remove that entry"}
                        : AccessDecision{id, false, text + ": " + reason, origin};
}

HostRules::Rule HostRules::Rule::from_setting(const Setting& setting) {
  return {get_rule_id(setting), 0, setting.describe(), setting.origin().describe()};
}

HostRules::PatternSet::PatternSet(std::vector<HostSetting> hosts) {
  for (auto& [pattern, source, wildcards_cross_labels, reason] : hosts) {
    Rule rule = Rule::from_setting(source);
    rule.port = pattern.port;
    rule.reason = reason;
    if (pattern.is_address_wildcard() || (wildcards_cross_labels && pattern.has_inner_wildcard())) {
      cross_label_wildcards_.emplace_back(std::move(pattern), std::move(rule));
    } else if (pattern.has_inner_wildcard()) {
      inner_wildcards_.emplace_back(std::move(pattern), std::move(rule));
    } else {
      by_pattern_.emplace(std::move(pattern.name), std::move(rule));
    }
  }
}

template <typename Predicate>
const HostRules::Rule* HostRules::PatternSet::find_matching(const Host& host, bool exact_only,
                                                            Predicate predicate) const {
  const auto lookup = [&](const std::string& pattern) -> const Rule* {
    for (auto [position, end] = by_pattern_.equal_range(pattern); position != end; ++position) {
      if (predicate(position->second)) return &position->second;
    }
    return nullptr;
  };
  if (const Rule* rule = lookup(host.name); rule != nullptr || exact_only) return rule;
  if (!host.address) {
    for (size_t dot_index = host.name.find('.'); dot_index != std::string::npos;
         dot_index = host.name.find('.', dot_index + 1)) {
      if (const Rule* rule = lookup("*" + host.name.substr(dot_index))) return rule;
    }
    for (const auto& [pattern, rule] : inner_wildcards_) {
      if (predicate(rule) && pattern.matches(host)) return &rule;
    }
  }
  for (const auto& [pattern, rule] : cross_label_wildcards_) {
    if (predicate(rule) && pattern.matches_across_labels(host)) return &rule;
  }
  return lookup("*");
}

const HostRules::Rule* HostRules::PatternSet::find(const Host& host, uint16_t port, bool exact_only) const {
  return find_matching(host, exact_only,
                       [&](const Rule& rule) { return port == 0 || rule.port == 0 || rule.port == port; });
}

bool HostRules::PatternSet::matches_every_port(const Host& host) const {
  return find_matching(host, false, [](const Rule& rule) { return rule.port == 0; }) != nullptr;
}

HostRules::HostRules(const Config& config)
    : requests_(config),
      allowed_(config.network.list_allowed_hosts()),
      prompted_(config.network.list_asked_hosts()),
      denied_(config.network.list_denied_hosts()),
      is_managed_only_(config.network.allows_only_managed_hosts()) {
  const NetworkConfig& network = config.network;
  for (const auto& [range, source] : network.list_denied_ranges())
    denied_ranges_.emplace_back(range, Rule::from_setting(source));
  for (const PortSetting& port : network.list_local_ports())
    local_ports_.emplace(port.get_port(), Rule::from_setting(port));
  if (const auto setting = network.find_strict_setting()) no_prompt_rule_ = Rule::from_setting(*setting);
  for (const auto& proxy : {network.find_external_http_proxy(), network.find_external_socks_proxy()}) {
    if (proxy) external_proxy_ = Rule::from_setting(*proxy);
  }
}

HostAccessDecision HostRules::check_target(const Target& target) const {
  HostAccessDecision decision = check_without_ask_rules(target);
  if (!decision.allowed && !decision.can_prompt) return decision;
  const auto& [host, port] = target;
  const Rule* ask = prompted_.find(host, port);
  if (ask == nullptr && host.address)
    ask = prompted_.find(Host::from_address(host.address->unwrap_v4()), port);
  if (ask == nullptr) return decision;
  return {ask->to_denial(), !no_prompt_rule_.has_value()};
}

HostAccessDecision HostRules::check_without_ask_rules(const Target& target) const {
  const auto& [host, port] = target;
  const Rule* deny = denied_.find(host, port);
  if (deny == nullptr && host.address)
    deny = denied_.find(Host::from_address(host.address->unwrap_v4()), port);
  if (deny != nullptr) return {deny->to_denial()};
  if (host.is_local() && !host.address) return {check_address(Address::loopback_v4(), port, {})};
  if (host.address) {
    AccessDecision decision = check_address(*host.address, port, {});
    if (!decision.allowed || host.is_local()) return {std::move(decision)};
  }
  if (const Rule* allow = allowed_.find(host, port)) return {allow->to_grant()};
  return check_unlisted(target);
}

HostAccessDecision HostRules::check_unlisted(const Target& target) const {
  const std::string& name = target.host.name;
  if (no_prompt_rule_) {
    return {add_suggestion(
        {no_prompt_rule_->id, false, "not in allowedDomains, with " + no_prompt_rule_->text,
         no_prompt_rule_->origin,
         is_managed_only_
             ? format_text("ask an administrator to add \"{}\" to the managed allowedDomains", name)
             : format_allow_domain_remedy(name)},
        is_managed_only_ ? Suggestion::Kind::none : Suggestion::Kind::allow_domain)};
  }
  if (external_proxy_)
    return {{external_proxy_->id, true, "delegated to the proxy at " + external_proxy_->text,
             external_proxy_->origin, ""}};
  return {add_suggestion(make_built_in_denial(RuleId::unlisted_host, "not in allowedDomains",
                                              format_allow_domain_remedy(name)),
                         Suggestion::Kind::allow_domain),
          true};
}

bool HostRules::could_allow_host(const Host& host, bool can_prompt) const {
  if (denied_.matches_every_port(host)) return false;
  return allowed_.find(host, 0) != nullptr || (!no_prompt_rule_ && (can_prompt || external_proxy_));
}

AccessDecision HostRules::check_address(const Address& address, uint16_t port,
                                        std::span<const Address> local_addresses) const {
  const Address unwrapped_address = address.unwrap_v4();
  const Host host = Host::from_address(address);
  for (const Host& candidate : {host, Host::from_address(unwrapped_address)}) {
    if (const Rule* deny = denied_.find(candidate, port, true)) return deny->to_denial();
  }
  if (const Rule* allow = allowed_.find(host, port, true)) return allow->to_grant();
  if (const auto local = local_ports_.find(port);
      local != local_ports_.end() && is_default_loopback(address)) {
    return local->second.to_grant();
  }

  const std::string remedy =
      is_default_loopback(address)
          ? format_text("add {0} to sandbox.network.allowLocalPorts, or pass --allow-port {0}", port)
          : format_allow_domain_remedy(Target{host, port}.to_string());
  for (const auto& [range, rule] : denied_ranges_) {
    if (range.contains(address) || range.contains(unwrapped_address))
      return {rule.id, false, rule.text, rule.origin, remedy};
  }
  std::string_view kind = describe_special_address(address);
  const auto is_same_address = [&](const Address& other) {
    return other == address || other == unwrapped_address;
  };
  if (kind.empty() && std::any_of(local_addresses.begin(), local_addresses.end(), is_same_address))
    kind = "an address of this machine";
  if (kind.empty())
    return {RuleId::default_allow, true, "not a special-purpose address", Origin().describe()};
  // Never suggests an address that is denied for its class, such as a cloud metadata service.
  return add_suggestion(
      make_built_in_denial(RuleId::special_address, format_text("{} is {}", address.to_string(), kind),
                           remedy),
      is_default_loopback(address) ? Suggestion::Kind::allow_local_port : Suggestion::Kind::none);
}

AccessDecision HostRules::explain_target(std::string_view host_and_optional_port) const {
  const auto target = Target::parse(trim(host_and_optional_port), kHttpsPort);
  if (!target) {
    return make_built_in_denial(RuleId::invalid_host, "not a host name or an address",
                                "write HOST or HOST:PORT, with an IPv6 address in brackets");
  }
  HostAccessDecision decision = check_target(*target);
  if (decision.can_prompt) decision.rule += kPromptSuffix;
  return decision;
}

}  // namespace cordon
