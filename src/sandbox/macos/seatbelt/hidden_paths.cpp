#include "sandbox/macos/seatbelt/hidden_paths.h"

#include "sandbox/macos/seatbelt/patterns.h"

namespace cordon::seatbelt {
namespace {

// The names that `is_public_ssh_name` accepts.
constexpr std::string_view kPublicSshNames =
    "{config,conf.d,allowed_signers,config.*,known_hosts*,authorized_keys*,*.pub,*.conf,*.config}";

// Matches the paths of which `allow` matches at least as long a prefix as `deny` does.
Filter match_overriding_allow(const PathPattern& deny, const PathPattern& allow) {
  if (!is_within(allow.literal_prefix(), deny.literal_prefix()) &&
      !is_within(deny.literal_prefix(), allow.literal_prefix()))
    return {};
  const Filter exact_match = match_prefix(allow, allow.components().size(), Approximation::subset);
  if (!deny.matches_subtree(allow.literal_prefix())) return allow.is_literal() ? Filter() : exact_match;
  Filter deeper_denies;
  for (const PathPattern& remainder : deny.get_remainders_below(allow.literal_prefix()))
    deeper_denies |= match_subtree(remainder, Approximation::superset);
  const Filter covered = match_subtree(allow, Approximation::subset);
  return deeper_denies.never_matches() ? covered : exact_match | covered.without(deeper_denies);
}

Filter match_denied_paths(const PathPattern& pattern, Source source, const ReadRules& rules) {
  Filter allowed;
  for (const PathRule& allow : rules.allows()) {
    if (source != Source::managed || allow.origin.source != Source::command_line)
      allowed |= match_overriding_allow(pattern, allow.pattern);
  }
  return match_subtree(pattern, Approximation::superset).without(allowed);
}

Filter match_granted_paths(const Credential& credential, const ReadRules& rules) {
  Filter filter;
  for (const PathPattern& grant : rules.find_grants_for(credential))
    filter |= match_subtree(grant, Approximation::subset);
  return filter;
}

void add_credential_paths(const ReadRules& rules, const PinnedAncestors& pinned, HiddenPaths& hidden) {
  for (const Credential& credential : rules.credentials()) {
    const Filter paths = credential.includes_backups ? match_basename(credential.path, "([/.~0-9]|$)")
                                                     : Filter::subpath(credential.path);
    hidden.paths |= paths.without(match_granted_paths(credential, rules));
    hidden.ancestors |= pinned.match_ancestors(PathPattern(credential.path));
  }
  if (const Credential* keys = rules.ssh_keys()) {
    const Filter public_files =
        match_subtree(PathPattern(keys->path, kPublicSshNames), Approximation::subset);
    hidden.paths |= match_below(keys->path, "/").without(public_files | match_granted_paths(*keys, rules));
    hidden.ancestors |= pinned.match_path_and_ancestors(keys->path);
  }
}

}  // namespace

HiddenPaths find_hidden_paths(const ReadRules& rules, const PinnedAncestors& pinned) {
  HiddenPaths hidden;
  add_credential_paths(rules, pinned, hidden);
  bool has_movable_paths = false;
  for (const PathRule& deny : rules.denies()) {
    hidden.paths |= match_denied_paths(deny.pattern, deny.origin.source, rules);
    hidden.ancestors |= pinned.match_ancestors(deny);
    for (const PathPattern& copy : pinned.get_pattern_copies(deny.pattern)) {
      hidden.paths |= match_denied_paths(copy, deny.origin.source, rules);
      has_movable_paths = true;
    }
  }
  // A directory that contains a hidden file must not be moved to a path where an allow rule would make the
  // file readable.
  for (const PathRule& allow : has_movable_paths ? rules.allows() : std::vector<PathRule>()) {
    hidden.ancestors |= pinned.match_ancestors(allow);
  }
  return hidden;
}

}  // namespace cordon::seatbelt
