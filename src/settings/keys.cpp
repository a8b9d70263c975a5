#include "settings/keys.h"

#include <array>

namespace cordon {
namespace {

using enum ValueType;
using enum Scope;
using enum Permissiveness;

// clang-format off
constexpr auto kKeys = std::to_array<KeyInfo>({
    {Key::enabled,                      "sandbox.enabled",                              flag,          any,     when_false, "true"},
    {Key::fail_if_unavailable,          "sandbox.failIfUnavailable",                    flag,          any,     when_false, "true"},
    {Key::auto_allow_bash,              "sandbox.autoAllowBashIfSandboxed",             flag,          any,     when_true,  "true"},
    {Key::allow_unsandboxed_commands,   "sandbox.allowUnsandboxedCommands",             flag,          any,     when_true,  "true"},
    {Key::excluded_commands,            "sandbox.excludedCommands",                     texts,         any,     always},
    {Key::managed_exclusions_only,      "sandbox.allowManagedExcludedCommandsOnly",     flag,          managed, never,      "false"},
    {Key::ignore_violations,            "sandbox.ignoreViolations",                     texts_by_name, any,     always},
    {Key::weaker_nested_sandbox,        "sandbox.enableWeakerNestedSandbox",            flag,          any,     when_true,  "false"},
    {Key::allow_nested_user_namespaces, "sandbox.allowNestedUserNamespaces",            flag,          trusted, when_true,  "false"},
    {Key::journal_enabled,              "sandbox.journal.enabled",                      flag,          trusted, when_false, "true"},
    {Key::journal_max_size,             "sandbox.journal.maxSize",                      text,          trusted, never},
    {Key::journal_max_age,              "sandbox.journal.maxAge",                       text,          trusted, never,      "14d"},
    {Key::allow_write,                  "sandbox.filesystem.allowWrite",                paths,         any,     always},
    {Key::deny_write,                   "sandbox.filesystem.denyWrite",                 paths,         any,     never},
    {Key::allow_read,                   "sandbox.filesystem.allowRead",                 paths,         any,     always},
    {Key::deny_read,                    "sandbox.filesystem.denyRead",                  paths,         any,     never},
    {Key::managed_read_paths_only,      "sandbox.filesystem.allowManagedReadPathsOnly", flag,          managed, never,      "false"},
    {Key::filesystem_disabled,          "sandbox.filesystem.disabled",                  flag,          trusted, when_true,  "false"},
    {Key::private_tmp,                  "sandbox.filesystem.privateTmp",                flag,          any,     when_false, "false"},
    {Key::allowed_domains,              "sandbox.network.allowedDomains",               texts,         any,     always},
    {Key::denied_domains,               "sandbox.network.deniedDomains",                texts,         any,     never},
    {Key::presets,                      "sandbox.network.presets",                      texts,         any,     always},
    {Key::strict_allowlist,             "sandbox.network.strictAllowlist",              flag,          trusted, when_false, "false"},
    {Key::managed_domains_only,         "sandbox.network.allowManagedDomainsOnly",      flag,          managed, never,      "false"},
    {Key::allow_unix_sockets,           "sandbox.network.allowUnixSockets",             paths,         any,     always},
    {Key::allow_all_unix_sockets,       "sandbox.network.allowAllUnixSockets",          flag,          any,     when_true,  "false"},
    {Key::allow_local_ports,            "sandbox.network.allowLocalPorts",              ports,         any,     always},
    {Key::allow_local_binding,          "sandbox.network.allowLocalBinding",            flag,          any,     when_true,  "false"},
    {Key::http_proxy_port,              "sandbox.network.httpProxyPort",                port,          any,     always},
    {Key::socks_proxy_port,             "sandbox.network.socksProxyPort",               port,          any,     always},
    {Key::parent_proxy_http,            "sandbox.network.parentProxy.http",             text,          trusted, always},
    {Key::parent_proxy_https,           "sandbox.network.parentProxy.https",            text,          trusted, always},
    {Key::parent_proxy_no_proxy,        "sandbox.network.parentProxy.noProxy",          text,          trusted, always},
    {Key::denied_resolved_addresses,    "sandbox.network.deniedResolvedAddresses",      texts,         any,     never},
    {Key::denied_domain_reasons,        "sandbox.network.deniedDomainReasons",          text_by_name,  any,     never},
    {Key::tls_terminate,                "sandbox.network.tlsTerminate",                 section,       trusted, always},
    {Key::uninspected_domains,          "sandbox.network.tlsTerminate.excludeDomains",  texts,         trusted, always},
    {Key::ca_certificate,               "sandbox.network.tlsTerminate.caCertPath",      text,          trusted, always},
    {Key::ca_key,                       "sandbox.network.tlsTerminate.caKeyPath",       text,          trusted, always},
    {Key::extra_ca_certificates,        "sandbox.network.tlsTerminate.extraCaCertPaths",paths,         trusted, always},
    {Key::allow_read_requests,          "sandbox.network.allowRead",                    texts,         any,     always},
    {Key::allow_write_requests,         "sandbox.network.allowWrite",                   texts,         any,     always},
    {Key::ask_read_requests,            "sandbox.network.askRead",                      requests,      any,     never},
    {Key::ask_write_requests,           "sandbox.network.askWrite",                     requests,      any,     never},
    {Key::deny_read_requests,           "sandbox.network.denyRead",                     requests,      any,     never},
    {Key::deny_write_requests,          "sandbox.network.denyWrite",                    requests,      any,     never},
    {Key::credential_preset,            "sandbox.credentials.preset",                   text,          trusted, when_none,  "standard"},
    {Key::credential_files,             "sandbox.credentials.files",                    credentials,   any,     never},
    {Key::credential_variables,         "sandbox.credentials.envVars",                  credentials,   any,     never},
    {Key::allow_ssh_keys,               "sandbox.credentials.allowSshKeys",             texts,         any,     always},
    {Key::masked_files,                 "mask of file",                                 credentials,   option,  always},
    {Key::masked_variables,             "mask of variable",                             credentials,   option,  always},
    {Key::allow_rules,                  "permissions.allow",                            texts,         any,     always},
    {Key::ask_rules,                    "permissions.ask",                              texts,         any,     never},
    {Key::deny_rules,                   "permissions.deny",                             texts,         any,     never},
    {Key::additional_directories,       "permissions.additionalDirectories",            paths,         any,     always},
    {Key::default_mode,                 "permissions.defaultMode",                      text,          any,     always,     "default"},
    {Key::disable_bypass_mode,          "permissions.disableBypassPermissionsMode",     text,          any,     never},
    {Key::block_outside_reads,          "permissions.blockReadsOutsideWorkingDirectories", flag,       any,     when_false, "false"},
    {Key::deny_instead_of_prompting,    "permissions.denyInsteadOfPrompting",           flag,          trusted, when_false, "false"},
    {Key::managed_rules_only,           "allowManagedPermissionRulesOnly",              flag,          managed, never,      "false"},
    {Key::filesystem_allow,             "sandbox.filesystem.allow",                     access_rules,  any,     always},
    {Key::filesystem_ask,               "sandbox.filesystem.ask",                       access_rules,  any,     never},
    {Key::filesystem_deny,              "sandbox.filesystem.deny",                      access_rules,  any,     never},
    {Key::network_allow,                "sandbox.network.allow",                        access_rules,  any,     always},
    {Key::network_ask,                  "sandbox.network.ask",                          access_rules,  any,     never},
    {Key::network_deny,                 "sandbox.network.deny",                         access_rules,  any,     never},
    {Key::asked_domains,                "hosts of sandbox.network.ask",                 texts,         option,  never},
    {Key::pass_variables,               "sandbox.credentials.allowEnvVars",             texts,         any,     always},
    {Key::publish_ports,                "--publish",                                    ports,         option,  always},
    {Key::only_listed_writes,           "srt's default for writes",                     flag,          option,  never},
    {Key::only_listed_secrets,          "srt's default for reads",                      flag,          option,  when_true},
});
// clang-format on

constexpr bool is_in_enum_order() {
  for (size_t i = 0; i < kKeys.size(); ++i) {
    if (static_cast<size_t>(kKeys[i].key) != i) return false;
  }
  return true;
}
static_assert(is_in_enum_order() && kKeys.back().key == get_last_enumerator(Key{}));

constexpr auto kIgnoredKeys = std::to_array<std::string_view>({
    "sandbox.ripgrep",
    "sandbox.bwrapPath",
    "sandbox.socatPath",
    "sandbox.seccomp",
    "sandbox.javaAgentJarPath",
    "sandbox.mandatoryDenySearchDepth",
    "sandbox.enableWeakerNetworkIsolation",
    "sandbox.allowAppleEvents",
    "sandbox.allowNewRepositories",
    "sandbox.allowPty",
    "sandbox.windows",
    "sandbox.credentials.allowPlaintextInject",
    "sandbox.credentials.awsPairs",
    "sandbox.credentials.sigv4",
    "sandbox.network.allowMachLookup",
    "sandbox.network.covers",
    "sandbox.network.filteredOutside",
    "sandbox.network.trustGitOverSsh",
    "sandbox.network.tlsTerminate.onlyWhereNeeded",
    "sandbox.network.tlsTerminate.maxTunnels",
    "sandbox.network.tlsTerminate.handshakeTimeoutMs",
});

}  // namespace

std::span<const KeyInfo> get_all_keys() {
  return kKeys;
}

const KeyInfo& get_key_info(Key key) {
  return kKeys[static_cast<size_t>(key)];
}

bool is_scalar(Key key) {
  const ValueType type = get_key_info(key).type;
  return type == flag || type == text || type == port || type == section;
}

bool is_mask(Key key) {
  return key == Key::masked_files || key == Key::masked_variables;
}

bool is_request_rule(Key key) {
  return key >= Key::allow_read_requests && key <= Key::deny_write_requests;
}

// A request allowlist also restricts its hosts to the listed requests.
bool is_grant_list(Key key) {
  return get_key_info(key).permissiveness == always && !is_scalar(key) && !is_request_rule(key);
}

std::span<const std::string_view> get_ignored_keys() {
  return kIgnoredKeys;
}

}  // namespace cordon
