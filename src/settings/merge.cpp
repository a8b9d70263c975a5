#include "settings/merge.h"

#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "base/paths.h"
#include "settings/locks.h"

namespace cordon {
namespace {

using Reason = IgnoredEntry::Reason;
using Entries = std::vector<const Entry*>;

bool is_file_grant(const Entry& entry) {
  return entry.key == Key::allow_write || entry.key == Key::allow_read;
}

bool is_strict_mode(std::string_view mode) {
  return mode == "plan" || mode == "dontAsk";
}

bool may_match_component(std::string_view pattern, std::string_view name) {
  return pattern.contains('{') || pattern == name ||
         fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

class EntryFilter {
 public:
  EntryFilter(const std::vector<Entry>& all_entries, const BaseDirectories& directories)
      : directories_(directories), locks_(all_entries), writable_directories_{directories.project} {
    for (const Entry& entry : all_entries) {
      if (is_scalar(entry.key)) scalars_.push_back(&entry);
      if (is_from_project(entry.origin.source)) continue;
      if (entry.key == Key::allow_write) writable_directories_.push_back(entry.path.real_path);
      if (entry.key == Key::deny_read) non_project_read_denies_.push_back(&entry);
    }
    // Only a managed `true` overrides a `false` on the command line.
    const Entry* unsandboxed_entry =
        find_first(scalars_, Key::allow_unsandboxed_commands, [](const Entry& entry) {
          return entry.origin.source == Source::managed ||
                 (entry.origin.source == Source::command_line && !is_permissive(entry));
        });
    forbids_unsandboxed_ = unsandboxed_entry != nullptr && !is_permissive(*unsandboxed_entry);
  }

  bool locks_project_grants() const { return locks_.locks_project_grants() || forbids_unsandboxed_; }

  std::optional<Reason> find_ignore_reason(const Entry& entry,
                                           const std::function<bool(const Entry&)>& is_trusted) const {
    if (!is_in_scope(entry)) return Reason::wrong_source;
    if (entry.origin.source != Source::managed && locks_.is_locked(entry)) return Reason::locked;
    if (is_overruled(entry)) return Reason::overruled;
    if (!is_from_project(entry.origin.source)) {
      return follows_sandbox_writable_symlink(entry) ? std::optional(Reason::sandbox_writable_symlink)
                                                     : std::nullopt;
    }
    if (!needs_trust(entry)) return std::nullopt;
    if (locks_.locks_project_grants() || overrides_read_deny(entry, Source::managed)) return Reason::locked;
    if (is_overruled_in_project(entry)) return Reason::overruled;
    return is_trusted(entry) ? std::nullopt : std::optional(Reason::untrusted);
  }

 private:
  template <typename Predicate>
  static const Entry* find_first(const Entries& entries, Key key, Predicate predicate) {
    const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry* entry) {
      return entry->key == key && predicate(*entry);
    });
    return found == entries.end() ? nullptr : *found;
  }

  static bool is_in_scope(const Entry& entry) {
    if (entry.key == Key::allow_nested_user_namespaces && !is_permissive(entry)) return true;
    const Scope scope =
        is_bypass_mode(entry) ? Scope::trusted : get_key_info(entry.declared_key.value_or(entry.key)).scope;
    if (scope == Scope::managed) return entry.origin.source == Source::managed;
    return scope == Scope::any || !is_from_project(entry.origin.source);
  }

  // Returns whether any source sets `key` to a restrictive value that overrides every other source.
  bool is_enforced(Key key) const {
    return find_first(scalars_, key, overrides_higher_precedence) != nullptr;
  }

  // Some restrictions override a higher-precedence source.
  bool is_overruled(const Entry& entry) const {
    if (is_bypass_mode(entry)) {
      return find_first(scalars_, Key::disable_bypass_mode, [](const Entry&) { return true; }) != nullptr;
    }
    if (!is_scalar(entry.key) || !is_permissive(entry)) return false;
    if (is_enforced(entry.key)) return true;
    if (entry.key != Key::allow_unsandboxed_commands || locks_.find_entry(entry.key) != nullptr) return false;
    return nullptr != find_first(scalars_, entry.key, [](const Entry& other) {
             return !is_permissive(other) && !is_from_project(other.origin.source);
           });
  }

  // Returns whether a project's `grant` is ignored even when trusted.
  bool is_overruled_in_project(const Entry& grant) const {
    if (forbids_unsandboxed_ || overrides_read_deny(grant, Source::command_line)) return true;
    if (is_file_grant(grant))
      return grant.origin.source == Source::project && is_enforced(Key::block_outside_reads);
    const bool allows_hosts = grant.key == Key::allowed_domains || grant.key == Key::http_proxy_port ||
                              grant.key == Key::socks_proxy_port || is_request_grant(grant);
    return allows_hosts && is_enforced(Key::strict_allowlist);
  }

  // Returns whether `grant` could make a path readable that a deny from `source` hides.
  bool overrides_read_deny(const Entry& grant, Source source) const {
    return is_file_grant(grant) &&
           nullptr != find_first(non_project_read_denies_, Key::deny_read, [&](const Entry& deny) {
             return deny.origin.source == source && may_override_deny(grant.path, deny.path);
           });
  }

  // A command could have created a symlink in a writable directory, to redirect a later run's grant.
  bool follows_sandbox_writable_symlink(const Entry& entry) const {
    // A mask reveals the rest of its file, so it must not be redirected even to a hidden file in the same
    // directory.
    const bool is_masked = entry.key == Key::masked_files;
    if (!is_file_grant(entry) && entry.key != Key::allow_unix_sockets && !is_masked) return false;
    return std::any_of(
        entry.path.symlinks.begin(), entry.path.symlinks.end(), [&](const std::string& symlink_path) {
          return std::any_of(writable_directories_.begin(), writable_directories_.end(),
                             [&](const std::string& directory) {
                               return is_below(symlink_path, directory) &&
                                      (is_masked || !is_within(entry.path.real_path, directory)) &&
                                      !is_within(directories_.home, directory);
                             });
        });
  }

  bool needs_trust(const Entry& entry) const {
    if (is_scalar(entry.key)) return relaxes_scalar(entry);
    if (!is_permissive(entry)) return false;
    if (!is_file_grant(entry)) return true;
    if (!is_within(entry.path.real_path, directories_.project) ||
        is_within(directories_.home, directories_.project))
      return true;
    // A grant inside the project needs trust if it removes a restriction: a dot name may be protected, and a
    // grant unprotects it.
    if (entry.key == Key::allow_write)
      return entry.get_resolved_value().find("/.", directories_.project.size()) != std::string::npos;
    return nullptr != find_first(non_project_read_denies_, Key::deny_read, [&](const Entry& deny) {
             const bool hides_project_ancestor =
                 deny.path.glob.empty() && is_below(directories_.project, deny.path.real_path);
             return !hides_project_ancestor && may_override_deny(entry.path, deny.path);
           });
  }

  // Returns whether `entry` is more permissive than the default, or than a lower-precedence value that it
  // would replace.
  bool relaxes_scalar(const Entry& entry) const {
    const auto is_more_permissive_than = [&](std::string_view other) {
      if (entry.value == other) return false;
      if (entry.key != Key::default_mode) return is_permissive(entry);
      return is_strict_mode(other) || (entry.value == "acceptEdits" && other != "bypassPermissions");
    };
    for (const Entry* other : scalars_) {
      // The entries are in one array in precedence order, so addresses compare by precedence.
      if (other->key != entry.key || other <= &entry) continue;
      if (is_more_permissive_than(other->value)) return true;
      if (!is_from_project(other->origin.source)) return false;
    }
    return is_more_permissive_than(get_key_info(entry.key).default_value);
  }

  const BaseDirectories& directories_;
  ManagedLocks locks_;
  Strings writable_directories_;
  Entries scalars_;
  Entries non_project_read_denies_;
  bool forbids_unsandboxed_;
};

}  // namespace

bool may_override_deny(const PathSpec& grant, const PathSpec& deny) {
  const bool is_inside = is_within(grant.real_path, deny.real_path);
  if (!is_inside && (grant.glob.empty() || !is_within(deny.real_path, grant.real_path))) return false;
  if (is_inside && deny.glob.empty()) return true;
  const std::string_view denied_name = get_basename(deny.glob.empty() ? deny.real_path : deny.glob);
  const std::string granted_path =
      join_path(is_inside ? get_relative_path(grant.real_path, deny.real_path) : "", grant.glob);
  const auto components = split(granted_path, '/');
  return std::any_of(components.begin(), components.end(), [&](std::string_view name) {
    return name != "**" && (may_match_component(denied_name, name) || may_match_component(name, denied_name));
  });
}

bool is_permissive(const Entry& entry) {
  if (entry.key == Key::default_mode) return !is_strict_mode(entry.value);
  if (entry.key == Key::allow_read_requests || entry.key == Key::allow_write_requests)
    return is_request_grant(entry);
  const Permissiveness permissiveness = get_key_info(entry.key).permissiveness;
  if (permissiveness == Permissiveness::when_none) return entry.value == "none";
  return permissiveness == Permissiveness::always ||
         (permissiveness != Permissiveness::never &&
          (entry.value == "true") == (permissiveness == Permissiveness::when_true));
}

bool is_request_grant(const Entry& entry) {
  return (entry.key == Key::allow_read_requests || entry.key == Key::allow_write_requests) &&
         entry.allowlist_effect == AllowlistEffect::grants;
}

bool is_full_host_grant(const Entry& entry) {
  return entry.key == Key::allowed_domains && entry.declared_key == Key::network_allow;
}

bool locks_project_grants(const Settings& settings) {
  return EntryFilter(settings.entries, settings.directories).locks_project_grants();
}

std::optional<IgnoredEntry::Reason> find_grant_ignore_reason(const Settings& settings, const Entry& grant) {
  return EntryFilter(settings.entries, settings.directories).find_ignore_reason(grant, [](const Entry&) {
    return true;
  });
}

bool convert_to_restriction(Entry& entry) {
  if (!is_request_grant(entry)) return false;
  entry.label = entry.describe() + ", which only narrows";
  entry.allowlist_effect = AllowlistEffect::narrows;
  return true;
}

void merge_entries(std::vector<Entry> all_entries, const std::function<bool(const Entry&)>& is_trusted,
                   Settings& settings) {
  const EntryFilter filter(all_entries, settings.directories);
  std::vector<std::optional<Reason>> ignore_reasons;
  ignore_reasons.reserve(all_entries.size());
  for (const Entry& entry : all_entries)
    ignore_reasons.push_back(filter.find_ignore_reason(entry, is_trusted));

  std::vector<bool> is_decided(get_all_keys().size());
  size_t kept_count = 0;
  for (size_t i = 0; i < all_entries.size(); ++i) {
    const auto key = static_cast<size_t>(all_entries[i].key);
    if (is_decided[key] && ignore_reasons[i] != Reason::locked) continue;
    if (const std::optional<Reason> ignore_reason = ignore_reasons[i]) {
      settings.ignored_entries.push_back({all_entries[i], *ignore_reason});
      if (!convert_to_restriction(all_entries[i])) continue;
    }
    is_decided[key] = is_scalar(all_entries[i].key);
    if (kept_count != i) all_entries[kept_count] = std::move(all_entries[i]);
    ++kept_count;
  }
  all_entries.resize(kept_count);
  settings.entries = std::move(all_entries);
}

}  // namespace cordon
