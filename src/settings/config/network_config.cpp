#include "settings/config/network_config.h"

#include <unordered_map>

#include "base/error.h"
#include "settings/host_pattern_parser.h"
#include "settings/merge.h"

namespace cordon {
namespace {

HostSetting parse_restricted_host(const Entry& entry) {
  return {parse_host_restriction(entry.value, entry), entry,
          entry.declared_key == Key::network_ask || entry.declared_key == Key::network_deny};
}

RequestEffect get_request_effect(const Entry& entry, bool are_prompts_disabled) {
  switch (entry.key) {
    case Key::allow_read_requests:
    case Key::allow_write_requests:
      return is_request_grant(entry) ? RequestEffect::allow : RequestEffect::narrow;
    case Key::ask_read_requests:
    case Key::ask_write_requests:
      // When prompts are disabled, a network.ask entry denies.
      return are_prompts_disabled && entry.declared_key == Key::network_ask ? RequestEffect::deny
                                                                            : RequestEffect::ask;
    default:
      return RequestEffect::deny;
  }
}

}  // namespace

std::vector<HostSetting> NetworkConfig::list_allowed_hosts() const {
  std::vector<HostSetting> hosts;
  for (const Entry& entry : settings().entries) {
    if (entry.key == Key::allowed_domains) hosts.push_back({parse_host_pattern(entry.value, entry), entry});
    if (is_request_grant(entry)) hosts.push_back({parse_request_host(entry.value, entry, true), entry});
  }
  return hosts;
}

std::vector<HostSetting> NetworkConfig::list_asked_hosts() const {
  std::vector<HostSetting> hosts;
  for (const Entry* entry : settings().find_all(Key::asked_domains))
    hosts.push_back(parse_restricted_host(*entry));
  return hosts;
}

std::vector<HostSetting> NetworkConfig::list_denied_hosts() const {
  std::unordered_map<std::string, std::string_view> reasons;
  for (const Entry* entry : settings().find_all(Key::denied_domain_reasons))
    reasons.emplace(to_ascii_lower(trim(std::get<MemberName>(entry->details).name)), entry->value);
  std::vector<HostSetting> hosts;
  for (const Entry* entry : settings().find_all(Key::denied_domains)) {
    hosts.push_back(parse_restricted_host(*entry));
    if (const auto reason = reasons.find(entry->value); reason != reasons.end())
      hosts.back().reason = reason->second;
  }
  return hosts;
}

std::vector<AddressRangeSetting> NetworkConfig::list_denied_ranges() const {
  std::vector<AddressRangeSetting> ranges;
  for (const Entry* entry : settings().find_all(Key::denied_resolved_addresses)) {
    const auto range = AddressRange::parse(trim(entry->value));
    if (!range) {
      fail("{}: {} is not an address or a range such as 10.0.0.0/8", entry->origin.describe(),
           entry->describe());
    }
    ranges.push_back({*range, *entry});
  }
  return ranges;
}

std::optional<Setting> NetworkConfig::find_strict_setting() const {
  return find_enabled_flag(allows_only_managed_hosts() ? Key::managed_domains_only : Key::strict_allowlist);
}

std::vector<std::string_view> NetworkConfig::list_no_proxy_patterns() const {
  std::vector<std::string_view> patterns;
  for (const std::string_view item : split(settings().get_value(Key::parent_proxy_no_proxy), ','))
    patterns.append_range(split(trim(item), ' '));
  return patterns;
}

std::vector<HostPattern> NetworkConfig::list_uninspected_hosts() const {
  std::vector<HostPattern> hosts;
  for (const Entry* entry : settings().find_all(Key::uninspected_domains))
    hosts.push_back(parse_host_pattern(trim(entry->value), *entry));
  return hosts;
}

std::vector<RequestSetting> NetworkConfig::list_request_rules() const {
  const bool are_prompts_disabled = find_strict_setting().has_value();
  std::vector<RequestSetting> rules;
  for (const Entry& entry : settings().entries) {
    if (!is_request_rule(entry.key)) continue;
    const bool is_write_rule = entry.key == Key::allow_write_requests ||
                               entry.key == Key::ask_write_requests || entry.key == Key::deny_write_requests;
    rules.push_back({entry.value, entry, get_request_effect(entry, are_prompts_disabled), is_write_rule,
                     entry.allowlist_effect == AllowlistEffect::unevaluated});
    if (const auto* options = std::get_if<RuleOptions>(&entry.details)) {
      rules.back().reason = options->reason;
      rules.back().exceptions = options->exceptions;
    }
  }
  return rules;
}

std::vector<HostPattern> NetworkConfig::list_fully_allowed_hosts() const {
  std::vector<HostPattern> hosts;
  for (const Entry& entry : settings().entries) {
    if (is_full_host_grant(entry)) hosts.push_back(parse_host_pattern(entry.value, entry));
  }
  return hosts;
}

}  // namespace cordon
