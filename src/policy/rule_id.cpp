#include "policy/rule_id.h"

#include <array>
#include <utility>

namespace cordon {
namespace {

constexpr auto kRuleNames = std::to_array<std::pair<RuleId, std::string_view>>({
    {RuleId::check_failed, "check-failed"},
    {RuleId::outside_writable_roots, "outside-writable-roots"},
    {RuleId::credentials, "credentials"},
    {RuleId::private_home_entry, "private-home-entry"},
    {RuleId::tool_path, "tool-path"},
    {RuleId::tool_symlink_target, "tool-symlink-target"},
    {RuleId::settings_file, "settings-file"},
    {RuleId::cordon_file, "cordon-file"},
    {RuleId::rule_symlink, "rule-symlink"},
    {RuleId::symlink_to_other_sandbox, "symlink-to-other-sandbox"},
    {RuleId::symlink_to_unchecked_path, "symlink-to-unchecked-path"},
    {RuleId::move_writable_root, "move-writable-root"},
    {RuleId::move_too_deep, "move-too-deep"},
    {RuleId::unlistable_directory, "unlistable-directory"},
    {RuleId::hard_link, "hard-link"},
    {RuleId::relinked_file, "relinked-file"},
    {RuleId::inherited_file, "inherited-file"},
    {RuleId::case_alias, "case-alias"},
    {RuleId::host_device, "host-device"},
    {RuleId::created_after_launch, "created-after-launch"},
    {RuleId::host_cache_unavailable, "host-cache-unavailable"},
    {RuleId::staged_file_unavailable, "staged-file-unavailable"},
    {RuleId::staged_write_rejected, "staged-write-rejected"},
    {RuleId::git_hooks, "git-hooks"},
    {RuleId::git_config_file, "git-config-file"},
    {RuleId::git_config_key, "git-config-key"},
    {RuleId::git_object_format, "git-object-format"},
    {RuleId::git_configured_program, "git-configured-program"},
    {RuleId::gitfile, "gitfile"},
    {RuleId::git_directory_symlink, "git-directory-symlink"},
    {RuleId::git_repository_removal, "git-repository-removal"},
    {RuleId::git_repository_move, "git-repository-move"},
    {RuleId::git_new_repository, "git-new-repository"},
    {RuleId::git_history, "git-history"},
    {RuleId::git_metadata_file, "git-metadata-file"},
    {RuleId::git_ref_update, "git-ref-update"},
    {RuleId::git_refs_unrecorded, "git-refs-unrecorded"},
    {RuleId::git_untrusted_version, "git-untrusted-version"},
    {RuleId::git_install_failed, "git-install-failed"},
    {RuleId::git_truncated_checkout, "git-truncated-checkout"},
    {RuleId::git_checkout_outside_root, "git-checkout-outside-root"},
    {RuleId::git_lfs_hook, "git-lfs-hook"},
    {RuleId::git_state_file, "git-state-file"},
    {RuleId::git_rebase_program, "git-rebase-program"},
    {RuleId::git_rerere_list, "git-rerere-list"},
    {RuleId::git_index, "git-index"},
    {RuleId::unlisted_host, "unlisted-host"},
    {RuleId::special_address, "special-address"},
    {RuleId::invalid_host, "invalid-host"},
    {RuleId::host_name_mismatch, "host-name-mismatch"},
    {RuleId::unlisted_request, "unlisted-request"},
    {RuleId::ambiguous_request_path, "ambiguous-request-path"},
    {RuleId::uninspectable_tunnel, "uninspectable-tunnel"},
    {RuleId::tls_handshake_failed, "tls-handshake-failed"},
    {RuleId::tls_certificate_invalid, "tls-certificate-invalid"},
    {RuleId::proxy_failed, "proxy-failed"},
    {RuleId::host_unix_socket, "host-unix-socket"},
    {RuleId::wsl_interop, "wsl-interop"},
    {RuleId::ssh_unlisted_key_use, "ssh-unlisted-key-use"},
    {RuleId::ssh_agent_request, "ssh-agent-request"},
    {RuleId::ssh_signature_purpose, "ssh-signature-purpose"},
    {RuleId::ssh_unknown_server, "ssh-unknown-server"},
    {RuleId::ssh_agent_failed, "ssh-agent-failed"},
    {RuleId::user_namespace, "user-namespace"},
    {RuleId::tracer, "tracer"},
    {RuleId::macos_unchecked_write, "macos-unchecked-write"},
    {RuleId::macos_hidden_path, "macos-hidden-path"},
    {RuleId::macos_bare_repository, "macos-bare-repository"},
    {RuleId::macos_direct_connection, "macos-direct-connection"},
    {RuleId::macos_listen, "macos-listen"},
    {RuleId::deny_write, "deny-write"},
    {RuleId::deny_read, "deny-read"},
    {RuleId::block_outside_reads, "block-outside-reads"},
    {RuleId::masked_file, "masked-file"},
    {RuleId::ca_key, "ca-key"},
    {RuleId::ca_certificate, "ca-certificate"},
    {RuleId::extra_ca_certificates, "extra-ca-certificates"},
    {RuleId::denied_domains, "denied-domains"},
    {RuleId::asked_domains, "asked-domains"},
    {RuleId::denied_resolved_addresses, "denied-resolved-addresses"},
    {RuleId::strict_allowlist, "strict-allowlist"},
    {RuleId::managed_domains_only, "managed-domains-only"},
    {RuleId::deny_read_requests, "deny-read-requests"},
    {RuleId::deny_write_requests, "deny-write-requests"},
    {RuleId::ask_read_requests, "ask-read-requests"},
    {RuleId::ask_write_requests, "ask-write-requests"},
    {RuleId::working_directory, "working-directory"},
    {RuleId::git_directory, "git-directory"},
    {RuleId::package_cache, "package-cache"},
    {RuleId::private_directory, "private-directory"},
    {RuleId::temp_directory, "temp-directory"},
    {RuleId::shared_memory, "shared-memory"},
    {RuleId::standard_device, "standard-device"},
    {RuleId::writable_root_ancestor, "writable-root-ancestor"},
    {RuleId::default_allow, "default-allow"},
    {RuleId::allow_write, "allow-write"},
    {RuleId::allow_read, "allow-read"},
    {RuleId::filesystem_disabled, "filesystem-disabled"},
    {RuleId::allowed_domains, "allowed-domains"},
    {RuleId::allow_local_ports, "allow-local-ports"},
    {RuleId::allow_unix_sockets, "allow-unix-sockets"},
    {RuleId::allow_all_unix_sockets, "allow-all-unix-sockets"},
    {RuleId::allow_read_requests, "allow-read-requests"},
    {RuleId::allow_write_requests, "allow-write-requests"},
    {RuleId::http_proxy_port, "http-proxy-port"},
    {RuleId::socks_proxy_port, "socks-proxy-port"},
});

constexpr bool lists_every_rule_in_order() {
  for (size_t index = 0; index < kRuleNames.size(); ++index) {
    if (static_cast<size_t>(kRuleNames[index].first) != index) return false;
  }
  return kRuleNames.back().first == get_last_enumerator(RuleId{});
}
static_assert(lists_every_rule_in_order());

}  // namespace

std::string_view get_rule_name(RuleId id) {
  return kRuleNames.at(static_cast<size_t>(id)).second;
}

}  // namespace cordon
