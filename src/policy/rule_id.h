// The stable identity of each rule that can decide an access. docs/rules.md describes every id.
#pragma once

#include <string_view>

namespace cordon {

enum class RuleId {
  // Files.
  check_failed,
  outside_writable_roots,
  credentials,
  private_home_entry,
  tool_path,
  tool_symlink_target,
  settings_file,
  cordon_file,
  rule_symlink,
  symlink_to_other_sandbox,
  symlink_to_unchecked_path,
  move_writable_root,
  move_too_deep,
  unlistable_directory,
  hard_link,
  relinked_file,
  inherited_file,
  case_alias,
  host_device,
  created_after_launch,
  host_cache_unavailable,
  staged_file_unavailable,
  staged_write_rejected,

  // Git.
  git_hooks,
  git_config_file,
  git_config_key,
  git_object_format,
  git_configured_program,
  gitfile,
  git_directory_symlink,
  git_repository_removal,
  git_repository_move,
  git_new_repository,
  git_history,
  git_metadata_file,
  git_ref_update,
  git_refs_unrecorded,
  git_untrusted_version,
  git_install_failed,
  git_truncated_checkout,
  git_checkout_outside_root,
  git_lfs_hook,
  git_state_file,
  git_rebase_program,
  git_rerere_list,
  git_index,

  // Network.
  unlisted_host,
  special_address,
  invalid_host,
  host_name_mismatch,
  unlisted_request,
  ambiguous_request_path,
  uninspectable_tunnel,
  tls_handshake_failed,
  tls_certificate_invalid,
  proxy_failed,
  host_unix_socket,
  wsl_interop,

  // SSH keys.
  ssh_unlisted_key_use,
  ssh_agent_request,
  ssh_signature_purpose,
  ssh_unknown_server,
  ssh_agent_failed,

  // Processes.
  user_namespace,
  tracer,

  // macOS.
  macos_unchecked_write,
  macos_hidden_path,
  macos_bare_repository,
  macos_direct_connection,
  macos_listen,

  // Settings that deny.
  deny_write,
  deny_read,
  block_outside_reads,
  masked_file,
  ca_key,
  ca_certificate,
  extra_ca_certificates,
  denied_domains,
  asked_domains,
  denied_resolved_addresses,
  strict_allowlist,
  managed_domains_only,
  deny_read_requests,
  deny_write_requests,
  ask_read_requests,
  ask_write_requests,

  // Rules that allow.
  working_directory,
  git_directory,
  package_cache,
  private_directory,
  temp_directory,
  shared_memory,
  standard_device,
  writable_root_ancestor,
  default_allow,
  allow_write,
  allow_read,
  filesystem_disabled,
  allowed_domains,
  allow_local_ports,
  allow_unix_sockets,
  allow_all_unix_sockets,
  allow_read_requests,
  allow_write_requests,
  http_proxy_port,
  socks_proxy_port,
};
constexpr RuleId get_last_enumerator(RuleId) {
  return RuleId::socks_proxy_port;
}

// Returns the public name of `id`, as shown in `--events`. A name never changes.
std::string_view get_rule_name(RuleId id);

}  // namespace cordon
