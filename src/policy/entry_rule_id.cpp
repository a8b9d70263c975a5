#include "policy/entry_rule_id.h"

#include "base/error.h"

namespace cordon {

RuleId get_rule_id(const Setting& setting) {
  if (setting.key() == Key::deny_read && setting.is_from_outside_reads_block())
    return RuleId::block_outside_reads;
  switch (setting.key()) {
    case Key::deny_write:
      return RuleId::deny_write;
    case Key::deny_read:
      return RuleId::deny_read;
    case Key::masked_files:
      return RuleId::masked_file;
    case Key::ca_key:
      return RuleId::ca_key;
    case Key::ca_certificate:
      return RuleId::ca_certificate;
    case Key::extra_ca_certificates:
      return RuleId::extra_ca_certificates;
    case Key::denied_domains:
      return RuleId::denied_domains;
    case Key::asked_domains:
      return RuleId::asked_domains;
    case Key::denied_resolved_addresses:
      return RuleId::denied_resolved_addresses;
    case Key::strict_allowlist:
      return RuleId::strict_allowlist;
    case Key::managed_domains_only:
      return RuleId::managed_domains_only;
    case Key::deny_read_requests:
      return RuleId::deny_read_requests;
    case Key::deny_write_requests:
      return RuleId::deny_write_requests;
    case Key::ask_read_requests:
      return RuleId::ask_read_requests;
    case Key::ask_write_requests:
      return RuleId::ask_write_requests;
    case Key::allow_write:
      return RuleId::allow_write;
    case Key::allow_read:
      return RuleId::allow_read;
    case Key::filesystem_disabled:
      return RuleId::filesystem_disabled;
    case Key::allowed_domains:
      return RuleId::allowed_domains;
    case Key::allow_local_ports:
      return RuleId::allow_local_ports;
    case Key::allow_unix_sockets:
      return RuleId::allow_unix_sockets;
    case Key::allow_all_unix_sockets:
      return RuleId::allow_all_unix_sockets;
    case Key::allow_read_requests:
      return RuleId::allow_read_requests;
    case Key::allow_write_requests:
      return RuleId::allow_write_requests;
    case Key::http_proxy_port:
      return RuleId::http_proxy_port;
    case Key::socks_proxy_port:
      return RuleId::socks_proxy_port;
    default:
      fail("the settings key {} has no rule id", get_key_info(setting.key()).name);
  }
}

}  // namespace cordon
