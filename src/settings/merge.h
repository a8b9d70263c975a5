// Decides which entries take effect, by precedence, key scope, managed locks and trust. Pure.
#pragma once

#include <functional>
#include <vector>

#include "settings/settings.h"

namespace cordon {

// Returns whether the read `grant` could be as specific as `deny`, and so override it. Returns true when
// uncertain.
bool may_override_deny(const PathSpec& grant, const PathSpec& deny);

// Returns whether `entry` relaxes the sandbox.
bool is_permissive(const Entry& entry);

// Returns whether `entry` is in a request allowlist and grants its requests.
bool is_request_grant(const Entry& entry);

// Returns whether `entry` is a whole host in network.allow. Unlike an allowedDomains entry, it also exempts
// the host from the request allowlists.
bool is_full_host_grant(const Entry& entry);

// Returns whether managed settings or --settings disable the project's grants that need trust.
bool locks_project_grants(const Settings& settings);

// Returns why the merged `settings` would ignore the list item `grant` even if it were trusted.
std::optional<IgnoredEntry::Reason> find_grant_ignore_reason(const Settings& settings, const Entry& grant);

// A request allowlist also denies the host's other requests. For such an `entry` that cannot take effect as a
// grant, keeps only the restriction. Returns false, leaving `entry` unchanged, for
// any other entry.
bool convert_to_restriction(Entry& entry);

// Partitions `all_entries`, ordered from highest to lowest precedence, into `settings.entries` and
// `settings.ignored_entries`. Calls `is_trusted` for the grants in the project's files.
void merge_entries(std::vector<Entry> all_entries, const std::function<bool(const Entry&)>& is_trusted,
                   Settings& settings);

}  // namespace cordon
