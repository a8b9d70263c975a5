// The methods of `GitProtection` that the open handler calls.
#include "base/error.h"
#include "broker/git/change_tracking.h"
#include "broker/git/checkouts.h"
#include "broker/git/commit_checks.h"
#include "broker/git/config_files.h"
#include "broker/git/filtered_writes.h"
#include "broker/git/git_protection.h"
#include "broker/git/gitfiles.h"
#include "broker/git/state_files.h"

namespace cordon::broker {
namespace {

// Creates `resolved` with `mode`, and opens it read-only.
Reply create_empty_file(OpenRequest& request, const ResolvedPath& resolved, mode_t mode) {
  OpenRequest read_only_request{request.call, request.flags & ~uint64_t{O_ACCMODE}, mode};
  Reply reply = read_only_request.open_unchecked(resolved);
  request.caller_umask = read_only_request.caller_umask;
  return reply;
}

}  // namespace

bool GitProtection::is_logically_removed(const std::string& path) const {
  return removed_files_.is_logically_removed(path);
}

// Git still opens a skip-worktree file whose mtime is as recent as the index's.
bool GitProtection::is_routine_read(const Syscall& call, const ResolvedPath& resolved) const {
  return index_rewriter_.has_marked(resolved.path) && call.caller->is_git();
}

ErrnoOr<ContentFilter> GitProtection::check_write(const OpenRequest& request, const ResolvedPath& resolved) {
  prepare_change(context_, resolved);
  deferred_writes_.release_leases(resolved.path);
  ErrnoOr<ContentFilter> ref_filter = history_protection_.check_open(request.call, resolved, request.flags);
  RETURN_IF_ERROR(ref_filter);
  if (*ref_filter) {
    return [this, path = resolved.path, filter = std::move(*ref_filter)](std::string_view text) {
      if (const auto denial = check_ref_update(context_, path, text)) throw Error(denial->rule);
      return filter(text);
    };
  }
  return is_git_state_file(context_.checker, resolved.path) ? make_git_state_filter(resolved)
                                                            : ContentFilter();
}

bool GitProtection::has_write_checks(const std::string& path) {
  return history_protection_.is_history_path(path) || is_git_state_file(context_.checker, path);
}

Reply GitProtection::open_through_filter(OpenRequest& request, const ResolvedPath& resolved,
                                         ContentFilter filter) {
  if (resolved.component.empty() || !request.has_write_access() || !S_ISREG(resolved.get_status()->st_mode)) {
    return context_.denials.deny(
        Access::write, resolved.path,
        make_protected_decision(RuleId::git_metadata_file,
                                "git's metadata files can be written only as regular files opened by path"));
  }
  RETURN_IF_ERROR(request.apply_caller_state());
  return open_filtered(context_, request.call, resolved, static_cast<int>(request.flags), std::move(filter));
}

Fd GitProtection::open_substitute(const Syscall& call, const ResolvedPath& resolved) {
  return resolved.component == "index" && call.caller->is_git()
             ? index_rewriter_.open_rewritten_index(resolved)
             : Fd();
}

std::optional<Reply> GitProtection::try_create_file(OpenRequest& request, const ResolvedPath& resolved,
                                                    const std::optional<DenyReason>& deny_reason) {
  checkout_.record_change(request.call, resolved);
  if (!deny_reason) return create_allowed_file(request, resolved);
  if (deny_reason->kind == DenyReason::Kind::git_config) return create_git_config(request, resolved);
  return std::nullopt;
}

std::optional<Reply> GitProtection::create_allowed_file(OpenRequest& request, const ResolvedPath& resolved) {
  RETURN_IF_ERROR(lfs_hooks_.check_new_object(request.call, resolved));
  history_protection_.record_creation(request.call, resolved);
  if (!request.has_write_access() || !is_git_state_file(context_.checker, resolved.path)) return std::nullopt;
  // The filter reopens the file, which the requested mode may not allow.
  const mode_t initial_mode = request.mode | S_IRUSR | S_IWUSR;
  if (Reply failure = create_empty_file(request, resolved, initial_mode); !failure.file) return failure;
  Reply reply = open_through_filter(request, resolved, make_git_state_filter(resolved));
  if (request.mode == initial_mode) return reply;
  if (const ErrnoOr<Fd> file = resolved.open_path_fd())
    chmod(get_proc_fd_path(*file).c_str(), request.mode & ~request.caller_umask);
  return reply;
}

// The config is created empty, which is all that libgit2 needs. Content that cp or tar writes to it is
// validated later.
Reply GitProtection::create_git_config(OpenRequest& request, const ResolvedPath& resolved) {
  context_.journal.record_creation(resolved);
  Reply empty_file_reply = create_empty_file(request, resolved, request.mode);
  if (!empty_file_reply.file || (request.flags & O_ACCMODE) == O_RDONLY) return empty_file_reply;
  const auto on_finish = [this, path = resolved.path](const Fd& staged_file) {
    const BrokerLock lock = context_.acquire_lock(BrokerLock::Mode::exclusive);
    populate_git_config(context_.checker, path, staged_file);
  };
  return deferred_writes_
      .open_staged_file(request.call, resolved.path, context_.launch.policy.host_paths.temp,
                        static_cast<int>(request.flags), request.mode | S_IRUSR, on_finish)
      .value_or(std::move(empty_file_reply));
}

std::optional<Reply> GitProtection::try_check_out(const OpenRequest& request, const ResolvedPath& resolved,
                                                  const DenyReason& deny_reason,
                                                  std::optional<BrokerLock>& lock) {
  // Git checks out a file by recreating it with O_EXCL.
  if (!request.has_write_access() || !request.call.caller->is_git() ||
      deny_reason.kind == DenyReason::Kind::gitfile || !request.is_exclusive())
    return std::nullopt;
  lock.reset();
  if (deny_reason.optional_skills.empty() || can_check_out(context_, resolved.path)) {
    return check_out_file(context_, request.call, resolved, deny_reason, static_cast<int>(request.flags),
                          request.mode & ~request.caller_umask);
  }
  lock.emplace(context_.lock_file, BrokerLock::Mode::shared);
  return std::nullopt;
}

std::optional<Reply> GitProtection::try_open_validated(const OpenRequest& request,
                                                       const ResolvedPath& resolved,
                                                       const DenyReason& deny_reason) {
  if (!request.has_write_access()) return std::nullopt;
  const auto flags = static_cast<int>(request.flags);
  if (deny_reason.kind == DenyReason::Kind::gitfile && request.call.caller->is_git()) {
    if (auto reply = open_gitfile(context_, request.call, resolved, flags,
                                  request.mode & ~request.caller_umask & 0666))
      return reply;
    return context_.denials.deny(resolved.path, deny_reason);
  }
  return lfs_hooks_.open_hook(request.call, resolved, deny_reason, flags,
                              (request.mode | 0111) & ~request.caller_umask & 0777);
}

}  // namespace cordon::broker
