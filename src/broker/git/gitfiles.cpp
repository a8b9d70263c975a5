#include "broker/git/gitfiles.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "broker/git/new_repository.h"
#include "git/format/config.h"
#include "git/format/layout.h"
#include "policy/build_policy.h"

namespace cordon::broker {
namespace {

constexpr const char* kInvalidGitfileTargetRule =
    "a .git file may point only to a worktree or submodule of the project's repository, or of an enclosing "
    "repository";

// Returns the repository whose `modules` or `worktrees` directory contains `target`. No symlink can be
// created in those directories, and the repository cannot be replaced while `worktree` stays at its path.
std::optional<std::string> find_containing_repository(const AccessChecker& checker, std::string_view worktree,
                                                      std::string_view target) {
  for (auto ancestor = get_parent_directory(target); ancestor != "/";
       ancestor = get_parent_directory(ancestor)) {
    if (get_basename(ancestor) != "modules" && get_basename(ancestor) != "worktrees") continue;
    const std::string_view directory = get_parent_directory(ancestor);
    const bool encloses_worktree =
        get_basename(directory) == ".git" && is_below(worktree, get_parent_directory(directory));
    if (encloses_worktree ||
        std::ranges::contains(checker.policy().host_paths.get_git_directories(), directory))
      return std::string(directory);
  }
  return std::nullopt;
}

// With core.worktree, git would operate on a directory other than the one that the rules protect.
bool has_different_worktree(const std::string& git_directory, const std::string& worktree) {
  const auto configured_worktree = get_configured_worktree(read_file(git_directory + "/config").value_or(""));
  return configured_worktree && normalize_path(join_path(git_directory, *configured_worktree)) != worktree;
}

std::optional<AccessDecision> validate_gitfile(const GitContext& context, const std::string& worktree,
                                               std::string_view text) {
  AccessChecker& checker = context.checker;
  const auto target = parse_gitfile_target(worktree, text);
  const auto repository = target ? find_containing_repository(checker, worktree, *target) : std::nullopt;
  if (!target || !repository || !context.ref_monitor.is_monitored(*target) ||
      !is_confirmed_git_directory(*repository) || !resolve_path(*target).symlinks.empty()) {
    return make_protected_decision(RuleId::gitfile, kInvalidGitfileTargetRule);
  }
  if (has_different_worktree(*target, worktree))
    return make_protected_decision(RuleId::gitfile,
                                   "that repository is configured with a different worktree");
  return validate_new_worktree(checker, worktree, *target);
}

void install_gitfile(const GitContext& context, const std::string& path, const Fd& staged_file, mode_t mode) {
  const std::string text = read_all(staged_file.get(), path);
  const std::string worktree(get_parent_directory(path));
  AccessChecker& checker = context.checker;
  const BrokerLock lock = context.acquire_lock(BrokerLock::Mode::exclusive);
  const Fd directory = open_no_symlinks(AT_FDCWD, worktree, O_PATH | O_DIRECTORY);
  check_syscall(directory.get(), "open", worktree);
  if (const auto old_status = get_file_status(path);
      old_status && S_ISREG(old_status->st_mode) && read_file(path) == text)
    return;
  const auto deny_reason = checker.find_deny_reason(path, FileChange::write);
  if (deny_reason && deny_reason->kind != DenyReason::Kind::gitfile) throw Error(deny_reason->decision.rule);
  if (const auto denial = validate_gitfile(context, worktree, text)) throw Error(denial->rule);
  context.journal.record_write(path);
  replace_file(std::string(get_basename(path)), text, mode, directory.get());
  checker.filesystem().on_worktree_created();
  checker.filesystem().on_gitfile_created();
}

// Git reads `commondir` back immediately, and only one content is safe, so that content is written in
// advance.
std::optional<Reply> open_commondir_file(const GitContext& context, const Syscall& call,
                                         const ResolvedPath& resolved, int flags, mode_t mode) {
  const std::string directory(get_parent_directory(resolved.path));
  if (resolved.get_status() || !is_worktree_git_directory(directory) ||
      get_file_status("config.worktree", resolved.dir_fd.get()) ||
      get_file_status("objects", resolved.dir_fd.get())) {
    return std::nullopt;
  }
  const auto validate_content = [path = resolved.path](const Fd& staged_file) {
    if (read_all(staged_file.get(), path) != kCommondirContent)
      fail("a worktree must point to the repository that lists it");
  };
  std::optional<Reply> reply = context.deferred_writes.open_staged_file(
      call, resolved.path, context.launch.policy.host_paths.temp, flags, 0600, validate_content);
  if (!reply) return reply;
  context.journal.record_creation(resolved);
  replace_file(resolved.component, kCommondirContent, mode, resolved.dir_fd.get());
  return reply;
}

}  // namespace

std::optional<Reply> open_gitfile(const GitContext& context, const Syscall& call,
                                  const ResolvedPath& resolved, int flags, mode_t mode) {
  const auto& old_status = resolved.get_status();
  if (resolved.component.empty() || (old_status && (!S_ISREG(old_status->st_mode) || (flags & O_TRUNC) == 0)))
    return std::nullopt;
  if (!is_dot_git(resolved.component)) return open_commondir_file(context, call, resolved, flags, mode);
  return context.deferred_writes.open_staged_file(
      call, resolved.path, context.launch.policy.host_paths.temp, flags, 0600,
      [&context, path = resolved.path, mode](const Fd& staged_file) {
        install_gitfile(context, path, staged_file, mode);
      });
}

std::optional<AccessDecision> validate_moved_gitfile(const GitContext& context, const std::string& from,
                                                     const std::string& to,
                                                     const std::string& relative_path) {
  AccessChecker& checker = context.checker;
  const std::string old_path = join_path(from, relative_path);
  const std::string worktree(get_parent_directory(join_path(to, relative_path)));
  const std::string text = read_file(old_path).value_or("");
  if (!text.starts_with("gitdir:") || !context.ref_monitor.is_monitored(worktree)) return std::nullopt;
  checker.filesystem().on_gitfile_created();
  const auto old_target = parse_gitfile_target(get_parent_directory(old_path), text);
  const auto new_target = parse_gitfile_target(worktree, text);
  // A gitfile outside the monitored directories was never validated, and malicious hooks may exist next to
  // it.
  if (!old_target || !new_target || !context.ref_monitor.is_monitored(old_path))
    return make_protected_decision(RuleId::gitfile, kInvalidGitfileTargetRule);
  if (old_target == new_target)
    return checker.rules().find_writable_root(*new_target) == nullptr
               ? std::nullopt
               : validate_gitfile(context, worktree, text);
  const auto repository = find_containing_repository(checker, get_parent_directory(old_path), *old_target);
  const bool moves_with_repository = repository && is_below(*repository, from) &&
                                     new_target == join_path(to, get_relative_path(*old_target, from));
  return moves_with_repository
             ? std::nullopt
             : std::optional(make_protected_decision(
                   RuleId::gitfile, "its .git file would point to a different repository after the move"));
}

}  // namespace cordon::broker
