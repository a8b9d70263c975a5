// The table of settings keys: names, value types, defaults and the sources that may set each.
#pragma once

#include <span>
#include <string_view>

namespace cordon {

enum class Key {
  enabled,
  fail_if_unavailable,
  auto_allow_bash,
  allow_unsandboxed_commands,
  excluded_commands,
  managed_exclusions_only,
  ignore_violations,
  weaker_nested_sandbox,
  allow_nested_user_namespaces,
  journal_enabled,
  journal_max_size,
  journal_max_age,
  allow_write,
  deny_write,
  allow_read,
  deny_read,
  managed_read_paths_only,
  filesystem_disabled,
  private_tmp,
  allowed_domains,
  denied_domains,
  presets,
  strict_allowlist,
  managed_domains_only,
  allow_unix_sockets,
  allow_all_unix_sockets,
  allow_local_ports,
  allow_local_binding,
  http_proxy_port,
  socks_proxy_port,
  parent_proxy_http,
  parent_proxy_https,
  parent_proxy_no_proxy,
  denied_resolved_addresses,
  denied_domain_reasons,
  tls_terminate,
  uninspected_domains,
  ca_certificate,
  ca_key,
  extra_ca_certificates,
  allow_read_requests,
  allow_write_requests,
  ask_read_requests,
  ask_write_requests,
  deny_read_requests,
  deny_write_requests,
  credential_preset,
  credential_files,
  credential_variables,
  allow_ssh_keys,
  // A credential with "mode": "mask" is hidden like any other, and also produces an entry with one of these
  // two keys. That entry has `MaskOptions`.
  masked_files,
  masked_variables,
  allow_rules,
  ask_rules,
  deny_rules,
  additional_directories,
  default_mode,
  disable_bypass_mode,
  block_outside_reads,
  deny_instead_of_prompting,
  managed_rules_only,
  // Entries under these six keys are translated to other keys: see access_lists.h.
  filesystem_allow,
  filesystem_ask,
  filesystem_deny,
  network_allow,
  network_ask,
  network_deny,
  asked_domains,  // The network.ask rules that cover a whole host.
  pass_variables,
  publish_ports,
  only_listed_writes,   // The working directory and git directory are writable only if granted.
  only_listed_secrets,  // A file or variable is hidden only if a rule names it.
};
constexpr Key get_last_enumerator(Key) {
  return Key::only_listed_secrets;
}

enum class ValueType {
  flag,
  text,
  port,
  texts,
  paths,
  ports,
  text_by_name,   // An object of strings. Each entry has a `MemberName`.
  texts_by_name,  // An object of string lists.
  section,        // An object of other keys, whose presence enables a feature. The value is "true".
  requests,       // A list of patterns or {path, unless, reason}. The last two are `RuleOptions`.
  credentials,    // A list of {path or name, mode}.
  access_rules,   // A list of paths or domains, or of objects that qualify them.
};

enum class Scope {
  any,
  trusted,  // User, command-line and managed sources.
  managed,
  option,  // Not a file key: set by a command-line option or derived from another entry. Also trusted.
};

// The values for which an entry relaxes the sandbox, and so needs trust in a project's file.
enum class Permissiveness { never, always, when_true, when_false, when_none };

struct KeyInfo {
  Key key;
  std::string_view name;  // The dotted path from the document root.
  ValueType type;
  Scope scope;
  Permissiveness permissiveness;
  std::string_view default_value;

  std::string_view short_name() const { return name.substr(name.rfind('.') + 1); }
};

std::span<const KeyInfo> get_all_keys();
const KeyInfo& get_key_info(Key key);
bool is_scalar(Key key);
bool is_mask(Key key);
bool is_request_rule(Key key);

// Returns whether `key` is a list whose entries can only relax the sandbox.
bool is_grant_list(Key key);

// Returns the dotted names that are accepted and ignored: the reference implementation's helper programs and
// other platforms' options.
std::span<const std::string_view> get_ignored_keys();

}  // namespace cordon
