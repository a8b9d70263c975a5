// Determines which entries managed settings lock against the other sources. Pure.
#pragma once

#include <span>
#include <vector>

#include "settings/settings.h"

namespace cordon {

// Returns whether `entry` is a permission rule, or a grant derived from one. Denies derived from Read, Edit
// and WebFetch rules are excluded, so they apply from every source.
bool is_permission_rule(const Entry& entry);

bool is_bypass_mode(const Entry& entry);

// Returns whether `entry` is a restrictive value that overrides every higher-precedence source, including
// managed settings.
bool overrides_higher_precedence(const Entry& entry);

class ManagedLocks {
 public:
  // Keeps pointers into `entries`, which are in precedence order. Only the managed entries are used.
  explicit ManagedLocks(std::span<const Entry> entries);

  // Returns whether `entry` is ignored when it comes from a source other than these managed entries.
  bool is_locked(const Entry& entry) const;

  // Returns whether every grant that needs trust is ignored in a project's files.
  bool locks_project_grants() const { return requires_sandbox_ || has_managed_domains_only_; }

  // Returns the highest-precedence managed entry for `key`, or null.
  const Entry* find_entry(Key key) const { return first_entries_[static_cast<size_t>(key)]; }

 private:
  bool has_value(Key key, std::string_view value) const;

  std::vector<const Entry*> first_entries_;  // Indexed by key.
  bool configures_filesystem_ = false;
  bool requires_sandbox_;
  bool has_managed_rules_only_;
  bool has_managed_reads_only_;
  bool has_managed_domains_only_;
};

}  // namespace cordon
