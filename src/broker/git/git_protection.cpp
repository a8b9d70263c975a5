#include "broker/git/git_protection.h"

#include "broker/git/change_tracking.h"
#include "broker/git/checkouts.h"
#include "broker/git/new_repository.h"

namespace cordon::broker {
namespace {

bool is_replaced_by_git(AccessChecker& checker, const Syscall& call, const ResolvedPath& resolved) {
  return !resolved.is_dot_or_dot_dot() && !resolved.has_trailing_slash &&
         checker.find_deny_reason(resolved, FileChange::write) && call.caller->is_git() &&
         resolved.get_status() && S_ISREG(resolved.get_status()->st_mode) &&
         checker.can_install_trusted_version(resolved.path, FileChange::write);
}

bool is_checkout_entry(const Syscall& call, const ResolvedPath& resolved) {
  return call.caller->is_git() && !is_repository_marker(resolved.component);
}

}  // namespace

GitProtection::GitProtection(const BrokerContext& context, OmittedSkills& omitted_skills,
                             const GitHandles& handles)
    : context_{context,      omitted_skills, handles.flags,    handles.flush_thread, provenance_client_,
               ref_monitor_, removed_files_, deferred_writes_, index_rewriter_,      checkout_},
      provenance_client_(handles.supervisor, handles.flush_thread),
      ref_monitor_(context.checker.rules()),
      deferred_writes_(context_, handles.flush_thread, provenance_client_, removed_files_),
      index_rewriter_(context.launch.policy),
      checkout_(context_),
      history_protection_(context.checker, context.denials),
      lfs_hooks_(context_) {}

void GitProtection::register_pending_repository() {
  register_repository(context_, ref_monitor_.take_unregistered());
}

void GitProtection::flush_ended_commands(const CommandIds& running_commands) {
  deferred_writes_.finish_ended_commands(running_commands);
  removed_files_.forget_ended_commands(running_commands);
  checkout_.roll_back_if_abandoned(running_commands);
  context_.denials.send_queued();
  release_repositories(context_);
}

bool GitProtection::could_create_repository(std::string_view name) const {
  return is_repository_marker(name);
}

std::optional<DenyReason> GitProtection::check_new_entry(const ResolvedPath& resolved) {
  return check_new_repository(context_, resolved);
}

// Skills that a pull adds to a pre-existing repository are handled as a regular rejected update.
bool GitProtection::can_omit_skills(const Syscall& call, std::string_view skills_directory) {
  return !call.caller->is_git() || is_in_new_worktree(context_.checker, skills_directory);
}

// Git and libgit2 create this symlink in each new repository to probe for symlink support. If that fails,
// they check out every symlink as a regular file.
bool GitProtection::is_symlink_probe(const ResolvedPath& resolved, std::string_view target) const {
  constexpr std::string_view kPattern = "tXXXXXX";
  const bool is_temporary =
      (resolved.component.size() == kPattern.size() && resolved.component.starts_with('t')) ||
      resolved.component.starts_with("_git2_");
  return target == "testing" && is_temporary &&
         (resolved.path.contains("/.git/") || resolved.get_sibling("HEAD").get_status()) &&
         !resolved.get_sibling("testing").get_status();
}

void GitProtection::record_creation_attempt(const Syscall& call, const ResolvedPath& resolved) {
  checkout_.record_change(call, resolved);
}

// A checkout needs the directory before its files can be validated.
bool GitProtection::can_create_checkout_directory(const Syscall& call, const ResolvedPath& resolved) {
  return is_checkout_entry(call, resolved) &&
         context_.checker.can_install_trusted_version(resolved.path, FileChange::make_directory);
}

bool GitProtection::can_create_hooks_directory(const Syscall& call, const ResolvedPath& resolved,
                                               const DenyReason& deny_reason) {
  return lfs_hooks_.can_create_directory(call, resolved, deny_reason);
}

void GitProtection::record_omitted_entry(const Syscall& call, const ResolvedPath& resolved,
                                         std::optional<BrokerLock>& lock) {
  if (!is_checkout_entry(call, resolved)) return;
  lock.reset();
  record_omitted_checkout(context_, resolved.path);
}

void GitProtection::record_denied_entry(const Syscall& call, const ResolvedPath& resolved,
                                        DenyReason& deny_reason, std::optional<BrokerLock>& lock) {
  if (!is_checkout_entry(call, resolved)) return;
  lock.reset();
  record_denied_checkout(context_, call, resolved, deny_reason);
}

bool GitProtection::can_remove_protected(const Syscall& call, const ResolvedPath& resolved, int flags) {
  const bool is_checkout_cleanup =
      flags != 0 && context_.checker.can_install_trusted_version(resolved.path, FileChange::make_directory);
  return call.caller->is_git() && (flags == 0 || is_checkout_cleanup);
}

std::optional<Reply> GitProtection::try_remove(const Syscall& call, const ResolvedPath& resolved, int flags,
                                               std::optional<DenyReason> deny_reason,
                                               std::optional<BrokerLock>& lock) {
  if (!resolved.is_dot_or_dot_dot()) RETURN_IF_ERROR(history_protection_.check_removal(call, resolved));
  checkout_.try_commit(resolved);
  checkout_.record_change(call, resolved);
  // In a subdirectory a protected file may be removed without a check, but the version that git replaces must
  // be recorded.
  if (flags != 0 || (!deny_reason && !is_replaced_by_git(context_.checker, call, resolved)))
    return std::nullopt;
  lock.reset();
  return remove_tracked_file(context_, call, resolved, std::move(deny_reason));
}

bool GitProtection::try_defer_directory_removal(const Syscall& call, const ResolvedPath& resolved) {
  return call.caller->is_git() &&
         removed_files_.try_mark_directory_removed(resolved.path, call.caller->get_command());
}

bool GitProtection::can_replace_protected(const Syscall& call, const std::string& path,
                                          const DenyReason& deny_reason) {
  return call.caller->is_git() &&
         (deny_reason.kind == DenyReason::Kind::git_config || deny_reason.kind == DenyReason::Kind::gitfile ||
          context_.checker.can_install_trusted_version(path, FileChange::write));
}

// Git toggles the execute bit on a new config to probe for file mode support, and a copy of a config gets the
// timestamps of its source.
bool GitProtection::can_change_attributes(const Syscall& call, const DenyReason& deny_reason,
                                          const struct stat& status) const {
  if (deny_reason.kind != DenyReason::Kind::git_config) return false;
  const mode_t changed_bits = (status.st_mode ^ call.arguments[3]) & 07777;
  return call.operation == Operation::set_times ||
         (call.operation == Operation::set_mode && (changed_bits == 0 || changed_bits == S_IXUSR));
}

ErrnoOr<void> GitProtection::check_truncation(const Syscall& call, const ResolvedPath& resolved) {
  prepare_change(context_, resolved);
  deferred_writes_.release_leases(resolved.path);
  return history_protection_.check_truncation(call, resolved);
}

}  // namespace cordon::broker
