#include "broker/git/new_repository.h"

#include <algorithm>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "broker/git/change_tracking.h"
#include "broker/git/config_files.h"
#include "broker/git/state_files.h"
#include "git/format/layout.h"

namespace cordon::broker {
namespace {

bool contains_only_sample_hooks(const ResolvedPath& hooks) {
  if (!S_ISDIR(hooks.get_status()->st_mode)) return false;
  return std::ranges::all_of(
      list_directory(hooks.component, hooks.dir_fd.get()), [](const DirectoryEntry& entry) {
        return classify_git_path("hooks", entry.name, FileChange::write) == GitPart::unprotected;
      });
}

// Returns true on error.
bool contains_symlinks(const Fd& directory, int depth = 0) {
  constexpr int kMaxDepth = 100;
  if (!directory || depth > kMaxDepth) return true;
  return std::ranges::any_of(list_directory(".", directory.get()), [&](const DirectoryEntry& entry) {
    return entry.type == S_IFLNK ||
           (entry.type == S_IFDIR &&
            contains_symlinks(open_no_symlinks(directory.get(), entry.name, O_PATH), depth + 1));
  });
}

// If `cleanup` is null, only predicts the decision.
std::optional<AccessDecision> validate_new_repository(AccessChecker& checker, const ResolvedPath& marker,
                                                      const CleanupRequests* cleanup) {
  const FileUpdates updates = cleanup != nullptr ? FileUpdates::apply : FileUpdates::skip;
  const std::string_view directory = get_parent_directory(marker.path);
  if (checker.rules().is_workspace_root(directory))
    return make_protected_decision(RuleId::git_new_repository,
                                   "git would treat this directory as a bare repository");
  if (classify_git_path(marker.component, "", FileChange::write) == GitPart::gitfile) {
    return make_protected_decision(RuleId::gitfile, "this tells git where its hooks and config are");
  }
  if (contains_symlinks(marker.dir_fd))
    return make_protected_decision(
        RuleId::git_new_repository,
        "git would treat this directory as a repository, and write through the symlinks in it");
  for (const DirectoryEntry& entry : list_directory(".", marker.dir_fd.get())) {
    const ResolvedPath child = marker.get_sibling(entry.name);
    if (has_errno(child.get_status(), ENOENT)) continue;
    const struct stat status = get_or_throw(child.get_status(), "stat", child.path);
    // Newer versions of git write a worktree's HEAD last.
    if (entry.name == "commondir" && entry.type == S_IFREG && status.st_nlink == 1 &&
        is_worktree_git_directory(directory) &&
        read_file(entry.name, marker.dir_fd.get()) == kCommondirContent)
      continue;
    const GitPart part = classify_git_path(entry.name, "", FileChange::write);
    if (part == GitPart::gitfile || (part == GitPart::hooks && !contains_only_sample_hooks(child))) {
      return make_protected_decision(
          RuleId::git_new_repository,
          format_text("git would treat this directory as a repository, and use its {}", entry.name));
    }
    if (part != GitPart::config) continue;
    if (auto denial = adopt_git_config(child, updates)) return denial;
  }
  if (auto denial = sanitize_git_state_in(marker.dir_fd, is_index_name, updates)) return denial;
  if (cleanup != nullptr) cleanup->register_git_directory(marker.dir_fd);
  // A bare repository's hooks run in its git directory.
  return validate_new_worktree(checker, std::string(directory), std::string(directory));
}

// `cleanup` is as for validate_new_repository.
std::optional<AccessDecision> validate_new_entry(AccessChecker& checker, const ResolvedPath& resolved,
                                                 const CleanupRequests* cleanup) {
  if (!is_repository_marker(resolved.component) || checker.rules().is_disabled() ||
      checker.is_private_ephemeral_root(checker.rules().find_writable_root(resolved.path)))
    return std::nullopt;
  const std::string_view directory = get_parent_directory(resolved.path);
  // An undo restores a gitfile together with its worktree's hooks.
  if (is_dot_git(resolved.component))
    return checker.is_exempt(resolved.path)
               ? std::nullopt
               : validate_new_worktree(checker, std::string(directory), resolved.path);
  // A directory named .git has been subject to the git rules since its creation.
  if (is_dot_git(get_basename(directory))) return std::nullopt;
  // Uses the directory fd: a stat by path can fail, and a directory that is only assumed to be a repository
  // already must not skip validation.
  const auto has_entry = [&](const char* name) {
    return get_file_status(name, resolved.dir_fd.get()).has_value();
  };
  const auto will_have_entry = [&](const char* name) {
    return equals_ignoring_case(name, resolved.component) || has_entry(name);
  };
  if (has_git_directory_layout(has_entry) || !has_git_directory_layout(will_have_entry)) return std::nullopt;
  return validate_new_repository(checker, resolved, cleanup);
}

}  // namespace

bool is_repository_marker(std::string_view name) {
  return is_git_marker(name) || is_dot_git(name);
}

std::optional<DenyReason> check_new_repository(const GitContext& context, const ResolvedPath& resolved) {
  prepare_change(context, resolved);
  auto denial = validate_new_entry(context.checker, resolved, &context.cleanup);
  return denial ? std::optional(DenyReason{DenyReason::Kind::rule, std::move(*denial)}) : std::nullopt;
}

std::optional<AccessDecision> predict_new_repository_denial(AccessChecker& checker,
                                                            const ResolvedPath& resolved) {
  return validate_new_entry(checker, resolved, nullptr);
}

std::optional<AccessDecision> validate_new_worktree(AccessChecker& checker, const std::string& worktree,
                                                    const std::string& git_directory) {
  // In the project's worktree, those paths are protected from launch.
  if (worktree == checker.policy().settings.directories.project) return std::nullopt;
  const ScopedDacReadSearch read_capability;
  const DerivedRules derived_rules =
      DerivedRules::from_new_worktree(checker.policy(), worktree, git_directory);
  for (const PathRule& rule : derived_rules.rules()) {
    const std::string& rule_path =
        rule.symlinks.empty() ? rule.pattern.literal_prefix() : rule.symlinks.back();
    const auto is_in_worktree = [&](const std::string& path) { return is_below(path, worktree); };
    if (std::ranges::none_of(rule.symlinks, is_in_worktree) &&
        !(is_in_worktree(rule_path) && get_file_status(rule_path)))
      continue;
    return make_protected_decision(
        RuleId::git_configured_program,
        format_text("git's configuration would make it run or load {}", rule_path));
  }
  return std::nullopt;
}

bool is_worktree_git_directory(std::string_view directory) {
  const std::string_view worktrees_directory = get_parent_directory(directory);
  return get_basename(worktrees_directory) == "worktrees" &&
         is_confirmed_git_directory(get_parent_directory(worktrees_directory));
}

}  // namespace cordon::broker
