// The settings that decide where a command may connect, and how the proxy reaches those destinations.
#pragma once

#include <span>
#include <string_view>

#include "net/address.h"
#include "net/host_pattern.h"
#include "settings/config/setting.h"

namespace cordon {

struct HostSetting {
  HostPattern pattern;
  Setting source;
  bool wildcards_cross_labels = false;  // In network.ask and network.deny, a `*` also matches dots.
  std::string_view reason;              // From deniedDomainReasons.
};

struct AddressRangeSetting {
  AddressRange range;
  Setting source;
};

// `narrow` is an allow rule that does not grant its host. It applies only if no `allow` rule matches the
// host.
enum class RequestEffect { deny, ask, allow, narrow };

struct RequestSetting {
  std::string_view pattern;  // HOST or HOST/PATH.
  Setting source;
  RequestEffect effect;
  bool is_write_rule;
  bool is_unevaluated;  // The rule has a condition that cordon cannot evaluate, so it matches no request.
  std::string_view reason;
  std::span<const std::string> exceptions;  // Patterns like `pattern`.
};

// A function that parses host patterns or address ranges throws an `Error` that names a malformed setting.
class NetworkConfig : public ConfigSection {
 public:
  using ConfigSection::ConfigSection;

  // Includes the hosts of the request allowlists.
  std::vector<HostSetting> list_allowed_hosts() const;
  std::vector<HostSetting> list_asked_hosts() const;
  std::vector<HostSetting> list_denied_hosts() const;
  std::vector<AddressRangeSetting> list_denied_ranges() const;

  // Returns the setting that denies an unlisted host without a prompt.
  std::optional<Setting> find_strict_setting() const;
  bool allows_only_managed_hosts() const { return get_flag(Key::managed_domains_only); }

  std::vector<PortSetting> list_local_ports() const {
    return list_settings<PortSetting>({Key::allow_local_ports});
  }
  std::vector<PortSetting> list_published_ports() const {
    return list_settings<PortSetting>({Key::publish_ports});
  }
  bool allows_local_binding() const { return get_flag(Key::allow_local_binding); }

  std::vector<PathSetting> list_unix_sockets() const {
    return list_settings<PathSetting>({Key::allow_unix_sockets});
  }
  std::optional<Setting> find_all_unix_sockets_grant() const {
    return find_enabled_flag(Key::allow_all_unix_sockets);
  }

  // The user's own filtering proxies on localhost.
  std::optional<PortSetting> find_external_http_proxy() const {
    return find_setting<PortSetting>(Key::http_proxy_port);
  }
  std::optional<PortSetting> find_external_socks_proxy() const {
    return find_setting<PortSetting>(Key::socks_proxy_port);
  }

  // The `text` of each is a URL, which may contain a password.
  std::optional<Setting> find_parent_http_proxy() const { return find_setting(Key::parent_proxy_http); }
  std::optional<Setting> find_parent_https_proxy() const { return find_setting(Key::parent_proxy_https); }
  std::vector<std::string_view> list_no_proxy_patterns() const;

  bool terminates_tls() const { return get_flag(Key::tls_terminate); }
  std::vector<HostPattern> list_uninspected_hosts() const;
  std::optional<PathSetting> find_ca_certificate() const {
    return find_setting<PathSetting>(Key::ca_certificate);
  }
  std::optional<PathSetting> find_ca_key() const { return find_setting<PathSetting>(Key::ca_key); }
  std::vector<PathSetting> list_extra_ca_certificates() const {
    return list_settings<PathSetting>({Key::extra_ca_certificates});
  }

  std::vector<RequestSetting> list_request_rules() const;
  // Returns the hosts that network.allow allows in full. Its narrower entries do not restrict them.
  std::vector<HostPattern> list_fully_allowed_hosts() const;
};

}  // namespace cordon
