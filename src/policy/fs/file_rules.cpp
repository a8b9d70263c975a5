#include "policy/fs/file_rules.h"

#include <algorithm>

#include "base/format.h"
#include "base/paths.h"
#include "git/format/layout.h"
#include "policy/remedies.h"
#include "tools/known_tools.h"
#include "tools/protected_names.h"

namespace cordon {
namespace {

bool is_denied_by_rule(const PathRule& rule, std::string_view path, FileChange change) {
  if (change == FileChange::remove && rule.allows_removal) return false;
  return rule.pattern.matches_subtree(path) ||
         (change == FileChange::make_symlink && rule.pattern.traverses_path(path)) ||
         std::ranges::contains(rule.symlinks, path);
}

DenyReason make_rule_reason(const PathRule& rule) {
  if (rule.origin.source == Source::built_in)
    return {DenyReason::Kind::rule, make_protected_decision(rule.id, rule.name)};
  const char* remedy = rule.origin.source == Source::managed ? "ask your administrator to narrow that rule"
                                                             : "remove or narrow that rule";
  return {DenyReason::Kind::rule, {rule.id, false, rule.name, rule.origin.describe(), remedy}};
}

}  // namespace

AccessDecision make_protected_decision(RuleId id, std::string rule) {
  return make_built_in_denial(id, std::move(rule), "make this change outside the sandbox");
}

DenyReason FileRules::make_outside_roots_reason(std::string_view path) const {
  // A tool that installs into a toolchain or a cache goes on to write other files there.
  const std::string_view entry = read_rules_.home_classes().find_shared_entry(path);
  std::string remedy =
      format_allow_remedy(Access::write, read_rules_.can_hide_below(entry) ? path : entry, home_);
  // A path with a preferred remedy is not routine: no program writes there incidentally, and scripts often
  // exit with status 0 after the failure.
  const std::string_view preferred_remedy = get_tool_write_remedy(path);
  if (!preferred_remedy.empty()) remedy = format_text("{}, or {}", preferred_remedy, remedy);
  return {
      DenyReason::Kind::outside_roots,
      add_suggestion(make_built_in_denial(RuleId::outside_writable_roots, "outside the writable directories",
                                          remedy, preferred_remedy.empty()),
                     Suggestion::Kind::allow_write)};
}

std::optional<DenyReason> FileRules::check_path_rules(std::string_view path, FileChange change,
                                                      const WritableRoot* root,
                                                      FilesystemView& filesystem) const {
  // A store is in cordon's state directory.
  const bool is_in_store =
      root != nullptr && root->rule.id == RuleId::private_directory && !root->is_private_mount;
  const auto denies_change = [&](const PathRule& rule) {
    return is_denied_by_rule(rule, path, change) && !(is_in_store && rule.id == RuleId::cordon_file);
  };
  if (const PathRule* rule = denies_.find_first_related(path, denies_change)) return make_rule_reason(*rule);
  for (const PathRule& rule : filesystem.get_derived_rules(path)) {
    if (denies_change(rule)) return make_rule_reason(rule);
  }
  if (read_rules_.is_symlink_to_hidden(path) ||
      (change == FileChange::make_symlink && is_root_or_ancestor(path))) {
    return DenyReason{DenyReason::Kind::rule,
                      make_protected_decision(RuleId::rule_symlink,
                                              "a symlink at this path would redirect a sandbox rule")};
  }
  return std::nullopt;
}

std::optional<DenyReason> FileRules::check_ephemeral_root(std::string_view path, FileChange change,
                                                          const WritableRoot& root,
                                                          FilesystemView& filesystem) const {
  // Only rules that start inside this root apply. A rule about the host's /tmp, or a glob that matches
  // anywhere, does not cover the command's ephemeral files.
  const PathRule* targeted_rule = denies_.find_first_related(path, [&](const PathRule& rule) {
    return rule.origin.source != Source::built_in &&
           is_within(rule.pattern.literal_prefix(), root.rule.pattern.literal_prefix()) &&
           is_denied_by_rule(rule, path, change);
  });
  if (targeted_rule != nullptr) return make_rule_reason(*targeted_rule);
  if (!filesystem.is_temp_exposed() || change == FileChange::remove) return std::nullopt;
  for (const PathRule& rule : filesystem.get_derived_rules(path)) {
    if (is_denied_by_rule(rule, path, change)) return make_rule_reason(rule);
  }
  if (auto reason = check_git_paths(path, change, root, filesystem)) return reason;
  return check_tool_paths(path, change, root, filesystem);
}

std::optional<DenyReason> FileRules::find_deny_reason(std::string_view path, FileChange change,
                                                      FilesystemView& filesystem) const {
  if (is_disabled_) return std::nullopt;
  const bool creates_root_path = change == FileChange::make_directory && is_root_or_ancestor(path);
  if (read_rules_.is_hidden(path) && !creates_root_path) {
    const bool needs_write_grant = find_host_writable_root(path) == nullptr;
    AccessDecision decision = read_rules_.check_read(path, needs_write_grant ? Access::write : Access::read);
    decision.is_routine = false;
    if (decision.suggestion.kind == Suggestion::Kind::allow_read)
      decision.suggestion.kind = needs_write_grant ? Suggestion::Kind::allow_write : Suggestion::Kind::none;
    return DenyReason{DenyReason::Kind::rule, std::move(decision)};
  }
  const WritableRoot* root = find_writable_root(path);
  if (root != nullptr && root->is_private_mount) {
    if (auto reason = check_protected_home_name(path))
      return check_path_rules(path, change, root, filesystem).value_or(std::move(*reason));
    if (filesystem.is_read_only(path)) root = nullptr;
  }
  if (root != nullptr && root->kind == WritableRoot::Kind::ephemeral)
    return check_ephemeral_root(path, change, *root, filesystem);
  if (auto reason = check_path_rules(path, change, root, filesystem)) return reason;
  if (is_within(path, cache_directory_) &&
      (root == nullptr || !is_below(root->rule.pattern.literal_prefix(), cache_directory_))) {
    return DenyReason{DenyReason::Kind::rule,
                      make_protected_decision(RuleId::cordon_file, "cordon's files are protected")};
  }
  if (root == nullptr)
    return creates_root_path ? std::nullopt : std::optional(make_outside_roots_reason(path));
  if (auto reason = check_git_paths(path, change, *root, filesystem)) return reason;
  if (creates_root_path) return std::nullopt;
  // A symlink in the project can point an agent into the git directory or the package cache.
  if (root->kind != WritableRoot::Kind::workspace) return check_nested_skills(path, change, *root);
  return check_tool_paths(path, change, *root, filesystem);
}

bool FileRules::accepts_trusted_version(std::string_view path, FileChange change,
                                        FilesystemView& filesystem) const {
  const WritableRoot* root = find_writable_root(path);
  if (root == nullptr || root->kind != WritableRoot::Kind::workspace || read_rules_.is_hidden(path) ||
      read_rules_.is_symlink_to_hidden(path) || is_within(path, cache_directory_) ||
      check_git_paths(path, change, *root, filesystem)) {
    return false;
  }
  const bool creates_directory = change == FileChange::make_directory;
  const auto denies_change = [&](const PathRule& rule) {
    using enum PathRule::TrustedVersions;
    return is_denied_by_rule(rule, path, change) &&
           (rule.trusted_versions == none || (rule.trusted_versions == single_file && creates_directory) ||
            !rule.pattern.matches_subtree(path));
  };
  return denies_.find_first_related(path, denies_change) == nullptr &&
         std::ranges::none_of(filesystem.get_derived_rules(path), denies_change) &&
         !(creates_directory &&
           is_file_run_by_tools(get_basename(get_parent_directory(path)), get_basename(path)));
}

std::string FileRules::find_owner_directory(std::string_view path, FilesystemView& filesystem) const {
  const WritableRoot* root = find_writable_root(path);
  if (root == nullptr) return "";
  const std::string_view root_directory = root->rule.pattern.literal_prefix();
  std::string owner;
  const auto consider = [&](std::string_view directory) {
    if (directory.empty() || !is_below(path, directory) || (directory == home_ && directory != project_))
      directory = root_directory;
    if (owner.empty() || directory.size() < owner.size()) owner = directory;
  };
  if (const auto name_reason = check_tool_paths(path, FileChange::write, *root, filesystem))
    consider(name_reason->owner_directory);
  for (const std::vector<PathRule>* rules : {&denies(), &filesystem.get_derived_rules(path)}) {
    for (const PathRule& rule : *rules) {
      if (is_denied_by_rule(rule, path, FileChange::write)) consider(rule.owner);
    }
  }
  return owner;
}

AccessDecision FileRules::check_write(std::string_view path, FileChange change,
                                      FilesystemView& filesystem) const {
  if (auto reason = find_deny_reason(path, change, filesystem)) return std::move(reason->decision);
  const WritableRoot* root = find_writable_root(path);
  if (root == nullptr)
    return {RuleId::writable_root_ancestor, true, "it is an ancestor of a writable directory",
            Origin{}.describe()};
  return {root->rule.id, true, root->rule.name, root->rule.origin.describe()};
}

AccessDecision FileRules::check_write(std::string_view path) const {
  FilesystemView empty_view;
  return check_write(path, FileChange::write, empty_view);
}

bool FileRules::has_rules_below(std::string_view directory, FilesystemView& filesystem) const {
  const auto applies_below = [&](const PathRule& rule) {
    return rule.pattern.can_match_below(directory) ||
           std::ranges::any_of(rule.symlinks, [&](const std::string& symlink_path) {
             return is_below(symlink_path, directory);
           });
  };
  const auto is_special_name = [](std::string_view name) {
    return is_parent_of_tool_paths(name) || is_special_git_directory_name(name);
  };
  const WritableRoot* root = find_writable_root(directory);
  for (auto ancestor = get_parent_directory(directory);
       root != nullptr && is_below(ancestor, root->rule.pattern.literal_prefix());
       ancestor = get_parent_directory(ancestor)) {
    if (filesystem.is_git_directory(ancestor)) return true;
  }
  return root == nullptr || !root->rule.pattern.is_literal() || is_root_or_ancestor(directory) ||
         is_within(cache_directory_, directory) || read_rules_.can_hide_below(directory) ||
         std::ranges::any_of(split(get_relative_path(directory, root->rule.pattern.literal_prefix()), '/'),
                             is_special_name) ||
         denies_.can_match_below(directory) || denies_.has_symlink_below(directory) ||
         std::ranges::any_of(filesystem.get_derived_rules(directory), applies_below);
}

}  // namespace cordon
