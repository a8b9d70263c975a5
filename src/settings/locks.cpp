#include "settings/locks.h"

#include "settings/merge.h"

namespace cordon {

bool is_permission_rule(const Entry& entry) {
  const Key key = entry.declared_key == Key::allow_rules ? Key::allow_rules : entry.key;
  return key == Key::allow_rules || key == Key::ask_rules || key == Key::deny_rules;
}

bool is_bypass_mode(const Entry& entry) {
  return entry.key == Key::default_mode && entry.value == "bypassPermissions";
}

bool overrides_higher_precedence(const Entry& entry) {
  switch (entry.key) {
    case Key::block_outside_reads:
      return !is_permissive(entry);
    case Key::strict_allowlist:
    case Key::deny_instead_of_prompting:
    case Key::filesystem_disabled:
      return !is_permissive(entry) && !is_from_project(entry.origin.source);
    default:
      return false;
  }
}

ManagedLocks::ManagedLocks(std::span<const Entry> entries) : first_entries_(get_all_keys().size()) {
  for (const Entry& entry : entries) {
    if (entry.origin.source != Source::managed || is_permission_rule(entry)) continue;
    const Entry*& first_entry = first_entries_[static_cast<size_t>(entry.key)];
    if (first_entry == nullptr) first_entry = &entry;
    configures_filesystem_ |= entry.declared_key != Key::additional_directories &&
                              get_key_info(entry.key).name.starts_with("sandbox.filesystem.");
  }
  requires_sandbox_ = has_value(Key::allow_unsandboxed_commands, "false");
  has_managed_rules_only_ = has_value(Key::managed_rules_only, "true");
  has_managed_reads_only_ = has_value(Key::managed_read_paths_only, "true");
  has_managed_domains_only_ = has_value(Key::managed_domains_only, "true");
}

bool ManagedLocks::has_value(Key key, std::string_view value) const {
  return find_entry(key) != nullptr && find_entry(key)->value == value;
}

bool ManagedLocks::is_locked(const Entry& entry) const {
  if (overrides_higher_precedence(entry)) return false;
  if (is_scalar(entry.key) && find_entry(entry.key) != nullptr)
    return find_entry(entry.key)->value != entry.value;
  if (has_managed_rules_only_ && (is_permission_rule(entry) || is_bypass_mode(entry))) return true;
  switch (entry.key) {
    case Key::enabled:
    case Key::fail_if_unavailable:
      return requires_sandbox_ && is_permissive(entry);
    case Key::excluded_commands:
      return requires_sandbox_ || has_value(Key::managed_exclusions_only, "true");
    case Key::allow_read:
    case Key::masked_files:
    case Key::only_listed_secrets:
      return has_managed_reads_only_;
    case Key::credential_preset:
      return has_managed_reads_only_ && is_permissive(entry);
    case Key::allowed_domains:
    case Key::uninspected_domains:
    case Key::http_proxy_port:
    case Key::socks_proxy_port:
      return has_managed_domains_only_;
    case Key::allow_local_ports:
      return has_managed_domains_only_ || has_value(Key::strict_allowlist, "true") ||
             has_value(Key::allow_local_binding, "false");
    case Key::allow_read_requests:
    case Key::allow_write_requests:
    case Key::allow_local_binding:
      return has_managed_domains_only_ && is_permissive(entry);
    case Key::filesystem_disabled:
      return is_permissive(entry) && (locks_project_grants() || configures_filesystem_ ||
                                      has_value(Key::credential_preset, "standard"));
    default:
      return false;
  }
}

}  // namespace cordon
