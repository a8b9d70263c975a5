#include "sandbox/macos/seatbelt/writable_paths.h"

#include <algorithm>

#include "sandbox/macos/seatbelt/git_paths.h"
#include "sandbox/macos/seatbelt/patterns.h"
#include "tools/protected_names.h"

namespace cordon::seatbelt {
namespace {

constexpr size_t kMaxNamesPerRegex = 5;

// Matches the paths for which `root` is the most specific writable root.
Filter match_root_region(const WritableRoot& root, const PinnedAncestors& pinned_ancestors) {
  const std::string& root_directory = root.rule.pattern.literal_prefix();
  Filter nested_roots;
  for (const WritableRoot* other : pinned_ancestors.writable_roots()) {
    const PathPattern& pattern = other->rule.pattern;
    if (is_below(pattern.literal_prefix(), root_directory) ||
        (pattern.literal_prefix() == root_directory && other < &root))
      nested_roots |= match_subtree(pattern, Approximation::superset);
  }
  return match_subtree(root.rule.pattern, Approximation::subset).without(nested_roots);
}

Filter match_write_denied(const PathPattern& pattern) {
  return pattern.is_literal() ? Filter::subpath(pattern.literal_prefix()) |
                                    match_basename(pattern.literal_prefix(), kComponentEnd)
                              : match_subtree(pattern, Approximation::superset);
}

Filter match_tool_paths(const std::string& root_directory) {
  const Strings paths = list_paths_run_by_tools();
  Filter filter = match_below(
      root_directory,
      kAnyComponents + ("/[^/]*" + make_alternation_regex({std::string(kWorkspaceSuffix)})) + kComponentEnd);
  for (auto batch_begin = paths.begin(); batch_begin != paths.end();) {
    const auto batch_end = batch_begin + std::min<long>(kMaxNamesPerRegex, paths.end() - batch_begin);
    filter |= match_below(
        root_directory,
        kAnyComponents + ("/" + make_alternation_regex({batch_begin, batch_end})) + kComponentEnd);
    batch_begin = batch_end;
  }
  return filter;
}

// For example, if the basename of `root_directory` is .claude, its `hooks` entry is protected.
Filter match_tool_paths_by_root_name(const std::string& root_directory) {
  Filter filter;
  for (const std::string& path : list_paths_run_by_tools()) {
    const std::string_view name = get_basename(path);
    if (equals_ignoring_case(get_parent_directory(path), get_basename(root_directory)))
      filter |= match_basename(join_path(root_directory, name), kComponentEnd);
  }
  return filter;
}

void protect_tool_paths(const WritableRoot& root, const Filter& region, const std::string& project,
                        DenyFilters& deny_filters) {
  const std::string& root_directory = root.rule.pattern.literal_prefix();
  // Every protected directory name starts with a dot, so none is an ancestor of this node_modules.
  const Filter packages = match_below(root_directory, "(/[^./][^/]*)*/node_modules/");
  const Filter paths = (region & match_tool_paths(root_directory)).without(packages);
  const Filter parents =
      region & (match_below(root_directory,
                            kAnyComponents + ("/" + make_alternation_regex({".claude", ".github"})) + "$") |
                match_below(root_directory,
                            kAnyComponents + ("/" + make_alternation_regex({".config", ".cache"})) + "$")
                    .without(match_regular_files()))
                   .without(packages);
  const Filter by_root_name = region & match_tool_paths_by_root_name(root_directory);
  Filter at_top_level = match_below(root_directory, "/(\\.|[^/]*$)");
  if (is_below(project, root_directory)) at_top_level |= match_below(project, "/(\\.|[^/]*$)");
  deny_filters.modification |= paths | by_root_name;
  deny_filters.creation |= paths | parents | by_root_name;
  deny_filters.removal |= ((paths | parents) & at_top_level) | by_root_name;
}

void protect_nested_skills(const WritableRoot& root, const Filter& region, DenyFilters& deny_filters) {
  const std::string& root_directory = root.rule.pattern.literal_prefix();
  const std::string parent =
      kAnyComponents + ("/" + make_alternation_regex({".claude", ".agents", ".cursor"}));
  const Filter skills =
      region & match_below(root_directory, parent + "/" + make_alternation_regex({"skills"}) + kComponentEnd);
  deny_filters.modification |= skills;
  deny_filters.creation |= skills | (region & match_below(root_directory, parent + "$") & match_symlinks());
}

// A writable root that was moved into the temp directory would escape its rules.
void pin_writable_root(const WritableRoot& root, const Policy& policy,
                       const PinnedAncestors& pinned_ancestors, WritablePaths& writable) {
  const std::string& root_directory = root.rule.pattern.literal_prefix();
  const Filter ancestors = pinned_ancestors.match_path_and_ancestors(root_directory);
  const WritableRoot* enclosing_root = policy.files.find_writable_root(get_parent_directory(root_directory));
  const bool is_built_in = root.rule.origin.source == Source::built_in;
  if (is_built_in) {
    writable.pinned |= ancestors;
    return;
  }
  writable.deny_filters.creation |= ancestors & match_symlinks();
  if (enclosing_root == nullptr || enclosing_root->kind != WritableRoot::Kind::workspace)
    writable.deny_filters.removal |= ancestors.without(match_regular_files());
}

}  // namespace

WritablePaths find_writable_paths(const Policy& policy, const PinnedAncestors& pinned_ancestors,
                                  const std::vector<PathRule>& derived_rules) {
  const BaseDirectories& directories = policy.settings.directories;
  GitPaths git = find_git_paths(policy.host_paths);
  WritablePaths writable{
      {}, pinned_ancestors.match_path_and_ancestors(directories.project), std::move(git.deny_filters)};

  Filter denied;
  Filter denied_in_temp;
  for (const std::vector<PathRule>* rules : {&policy.files.denies(), &derived_rules}) {
    for (const PathRule& rule : *rules) {
      writable.pinned |= pinned_ancestors.match_ancestors(rule);
      if (!pinned_ancestors.overlaps_writable_root(rule.pattern)) continue;
      denied |= match_write_denied(rule.pattern);
      if (is_within(rule.pattern.literal_prefix(), policy.host_paths.temp))
        denied_in_temp |= match_write_denied(rule.pattern);
      for (const PathPattern& copy : pinned_ancestors.get_pattern_copies(rule.pattern))
        git.immutable |= match_write_denied(copy);
    }
  }

  Filter persistent;
  writable.pinned |= pinned_ancestors.match_path_and_ancestors(directories.cache);
  for (const WritableRoot* root : pinned_ancestors.writable_roots()) {
    const std::string& root_directory = root->rule.pattern.literal_prefix();
    const Filter region = match_root_region(*root, pinned_ancestors);
    pin_writable_root(*root, policy, pinned_ancestors, writable);
    if (root->kind == WritableRoot::Kind::workspace)
      protect_tool_paths(*root, region, directories.project, writable.deny_filters);
    if (root->kind == WritableRoot::Kind::ephemeral) {
      writable.paths |= region.without(denied_in_temp);
    } else {
      protect_nested_skills(*root, region, writable.deny_filters);
      persistent |= is_below(root_directory, directories.cache)
                        ? region
                        : region.without(Filter::subpath(directories.cache));
    }
  }
  writable.paths = (writable.paths | persistent.without(denied)).without(git.immutable);
  return writable;
}

}  // namespace cordon::seatbelt
