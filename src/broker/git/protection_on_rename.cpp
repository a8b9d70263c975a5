// The methods of `GitProtection` for rename and link.
#include "base/error.h"
#include "base/paths.h"
#include "broker/fs/file_syscalls.h"
#include "broker/git/change_tracking.h"
#include "broker/git/commit_checks.h"
#include "broker/git/config_files.h"
#include "broker/git/git_protection.h"
#include "broker/git/gitfiles.h"
#include "broker/git/state_files.h"
#include "git/format/layout.h"
#include "git/sanitize/rebase_state.h"

namespace cordon::broker {
namespace {

// Returns nullopt unless `resolved` is a small regular file.
std::optional<std::string> read_ref_text(const ErrnoOr<ResolvedPath>& resolved) {
  constexpr off_t kMaxRefSize = 1024;
  if (!resolved) return std::nullopt;
  const auto& status = resolved->get_status();
  if (!status || !S_ISREG(status->st_mode) || status->st_size > kMaxRefSize) return std::nullopt;
  return read_file(resolved->component, resolved->dir_fd.get());
}

ErrnoOr<void> sanitize_moved_file(const GitContext& context, const ResolvedPath& from,
                                  const ResolvedPath& to) {
  if (!is_git_state_file(context.checker, to.path)) return {};
  context.journal.record_write(from);
  return context.denials.deny_if_set(to.path, sanitize_git_state_file(from, to, FileUpdates::apply));
}

// The git state in `from` becomes significant to git at `to`, or comes from a location where no filter
// applies.
ErrnoOr<void> sanitize_moved_directory(const GitContext& context, const ResolvedPath& from,
                                       const ResolvedPath& to) {
  const Fd directory = get_or_throw(from.open_path_fd(), "open", from.path);
  if (is_rebase_directory(to.component)) context.cleanup.register_rebase_directory(directory);
  std::optional<AccessDecision> denial;
  if (is_git_state_file(context.checker, join_path(to.path, kRebaseStateNames[0])))
    denial = sanitize_git_state_in(directory, is_rebase_state_name, FileUpdates::apply);
  if (is_dot_git(get_basename(to.path)) && is_git_state_file(context.checker, to.path + "/index"))
    denial = sanitize_git_state_in(directory, is_index_name, FileUpdates::apply);
  return context.denials.deny_if_set(to.path, std::move(denial));
}

}  // namespace

// Git updates a ref or its index by a rename.
Reply GitProtection::handle_rename_with_commit_checks(const SyscallContext& syscall_context,
                                                      const Syscall& call) {
  if (!has_rejected_updates(context_)) return handle_rename(syscall_context, call);
  const ErrnoOr<ResolvedPath> to = syscall_context.resolver.resolve_path(call, 2, {});
  if (!to || !ref_monitor_.is_monitored(to->path)) return handle_rename(syscall_context, call);
  if (to->component == "HEAD" || to->path.contains("/refs/")) {
    if (const auto text = read_ref_text(syscall_context.resolver.resolve_path(call, 0, {})))
      RETURN_IF_ERROR(context_.denials.deny_if_set(to->path, check_ref_update(context_, to->path, *text)));
  }
  Reply reply = handle_rename(syscall_context, call);
  try {
    if (reply.result && to->component == "index" && is_git_state_file(context_.checker, to->path))
      provenance_client_.send_request(
          provenance::MarkRejectedUpdates{std::string(get_parent_directory(to->path))});
  } catch (const Error&) {
    // The rename has succeeded. If the index entries stay unmarked, check_ref_update denies the commit.
  }
  return reply;
}

ErrnoOr<void> GitProtection::begin_rename(const ResolvedPath& from) {
  if (!checkout_.try_commit(from)) return Errno(EROFS);
  return {};
}

bool GitProtection::can_validate_rename(const DenyReason& deny_reason) const {
  return deny_reason.kind == DenyReason::Kind::git_config;
}

ErrnoOr<void> GitProtection::rename_validated(const ResolvedPath& from, const ResolvedPath& to) {
  context_.journal.record_write(from);
  context_.journal.record_write(to);
  RETURN_IF_ERROR(context_.denials.deny_if_set(to.path, install_git_config(from, to)));
  return to_errno_or(unlinkat(from.dir_fd.get(), from.component.c_str(), 0));
}

ErrnoOr<void> GitProtection::check_rename(const Syscall& call, const ResolvedPath& from,
                                          const ResolvedPath& to) {
  RETURN_IF_ERROR(history_protection_.check_rename(call, from, to));
  return lfs_hooks_.check_new_object(call, to);
}

ErrnoOr<void> GitProtection::check_exchange(const Syscall& call, const ResolvedPath& from,
                                            const ResolvedPath& to) {
  return history_protection_.check_rename(call, from, to);
}

ErrnoOr<void> GitProtection::sanitize_moved_content(const ResolvedPath& from, const ResolvedPath& to) {
  return S_ISDIR(from.get_status()->st_mode) ? sanitize_moved_directory(context_, from, to)
                                             : sanitize_moved_file(context_, from, to);
}

ErrnoOr<void> GitProtection::check_moved_entry(const std::string& from, const std::string& to,
                                               const std::string& relative_path, mode_t type) {
  const std::string_view name = get_basename(relative_path);
  if (!is_dot_git(name) && !is_head_name(name)) return {};
  const std::string old_path = join_path(from, relative_path);
  const std::string new_path = join_path(to, relative_path);
  const std::string directory(get_parent_directory(old_path));
  if (is_dot_git(name) && S_ISREG(type))
    RETURN_IF_ERROR(
        context_.denials.deny_if_set(new_path, validate_moved_gitfile(context_, from, to, relative_path)));
  if (is_head_name(name) && ref_monitor_.is_monitored(new_path) && !ref_monitor_.is_monitored(old_path))
    ref_monitor_.on_repository_moved_in(directory);
  // After a move, the paths that a repository references resolve elsewhere, or appear not to exist.
  const Policy& policy = context_.launch.policy;
  const bool references_paths =
      is_dot_git(name) ? !DerivedRules::from_nested_repository(policy, directory, true).rules().empty()
                       : name == "HEAD" && context_.checker.filesystem().is_git_directory(directory) &&
                             !DerivedRules::from_git_directory(policy, directory).rules().empty();
  if (!references_paths) return {};
  return context_.denials.deny(
      Access::write, directory,
      make_protected_decision(RuleId::git_repository_move,
                              "this repository references programs by path, so it cannot be moved"));
}

void GitProtection::record_moved_entry(const Fd& directory, const DirectoryEntry& entry) {
  if (affects_path_lists(entry.name)) context_.cleanup.register_git_directory(directory);
  if (entry.type == S_IFDIR && is_rebase_directory(entry.name))
    context_.cleanup.register_rebase_directory(open_no_symlinks(directory.get(), entry.name, O_PATH));
}

void GitProtection::prepare_rename(const Syscall& call, const ResolvedPath& from, const ResolvedPath& to) {
  history_protection_.record_creation(call, to);
  if (to.component == "index") index_rewriter_.restore_skip_bits(context_.checker, from, to);
}

ErrnoOr<void> GitProtection::check_link(const Syscall& call, const ResolvedPath& from,
                                        const ResolvedPath& to) {
  prepare_change(context_, from);
  RETURN_IF_ERROR(sanitize_moved_file(context_, from, to));
  history_protection_.record_creation(call, to);
  return {};
}

}  // namespace cordon::broker
