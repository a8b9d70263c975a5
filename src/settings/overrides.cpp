#include "settings/overrides.h"

#include <algorithm>
#include <array>

namespace cordon {
namespace {

bool is_host_list_entry(const Entry& entry) {
  return entry.key == Key::allowed_domains || entry.key == Key::denied_domains ||
         entry.key == Key::denied_domain_reasons;
}

bool is_host_rule_entry(const Entry& entry) {
  constexpr std::array kOtherKeys{
      Key::asked_domains,      Key::strict_allowlist,  Key::managed_domains_only,      Key::http_proxy_port,
      Key::socks_proxy_port,   Key::allow_local_ports, Key::denied_resolved_addresses, Key::tls_terminate,
      Key::uninspected_domains};
  return is_host_list_entry(entry) || is_request_rule(entry.key) ||
         std::ranges::contains(kOtherKeys, entry.key);
}

}  // namespace

Settings select_proxy_settings(const Settings& settings,
                               const std::function<const char*(const char*)>& get_variable) {
  Settings subset;
  std::ranges::copy_if(settings.entries, std::back_inserter(subset.entries), is_host_rule_entry);

  const auto add_from_settings = [&](Key key, Key fallback) {
    const Entry* entry = settings.find(key) != nullptr ? settings.find(key) : settings.find(fallback);
    if (entry != nullptr) subset.entries.push_back({key, entry->value, entry->origin});
    return entry != nullptr;
  };
  const auto add_from_variables = [&](Key key, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      const char* value = get_variable(name);
      if (value == nullptr || trim(value).empty()) continue;
      subset.entries.push_back({key, value, {Source::command_line, name}});
      return;
    }
  };
  const bool has_no_proxy = add_from_settings(Key::parent_proxy_no_proxy, Key::parent_proxy_no_proxy);
  if (add_from_settings(Key::parent_proxy_http, Key::parent_proxy_https)) {
    add_from_settings(Key::parent_proxy_https, Key::parent_proxy_http);
    return subset;
  }
  add_from_variables(Key::parent_proxy_http, {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"});
  add_from_variables(Key::parent_proxy_https, {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"});
  if (!has_no_proxy) add_from_variables(Key::parent_proxy_no_proxy, {"no_proxy", "NO_PROXY"});
  return subset;
}

void replace_host_lists(Settings& settings, const Settings& update) {
  std::erase_if(settings.entries, is_host_list_entry);
  std::ranges::copy_if(update.entries, std::back_inserter(settings.entries), is_host_list_entry);
}

void reset_auto_allow(Settings& settings) {
  std::erase_if(settings.entries, [](const Entry& entry) { return entry.key == Key::auto_allow_bash; });
}

}  // namespace cordon
