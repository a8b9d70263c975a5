// Handles mkdir, mknod and symlink.
#include <climits>

#include "base/files.h"
#include "broker/fs/file_syscalls.h"
#include "broker/fs/symlink_targets.h"

namespace cordon::broker {
namespace {

FileChange get_change_for_operation(Operation operation) {
  if (operation == Operation::make_directory) return FileChange::make_directory;
  return operation == Operation::make_symlink ? FileChange::make_symlink : FileChange::write;
}

// Handles the creation of an entry that `deny_reason` protects. Returns nullopt for a directory that may be
// created anyway.
std::optional<Reply> create_protected_entry(const SyscallContext& context, const Syscall& call,
                                            const ResolvedPath& resolved, FileChange change,
                                            DenyReason& deny_reason, std::optional<BrokerLock>& lock) {
  GitDelegate& git = context.git;
  const bool allows_exceptions = !git.could_create_repository(resolved.component);
  // An empty directory has no effect.
  if (change == FileChange::make_directory && allows_exceptions &&
      (git.can_create_checkout_directory(call, resolved) ||
       context.try_omit_skill(call, resolved, deny_reason) ||
       git.can_create_hooks_directory(call, resolved, deny_reason))) {
    return std::nullopt;
  }
  if (change == FileChange::make_symlink && allows_exceptions &&
      context.try_omit_skill(call, resolved, deny_reason)) {
    RETURN_IF_ERROR(create_placeholder(resolved));
    git.record_omitted_entry(call, resolved, lock);
    return Reply::success();
  }
  git.record_denied_entry(call, resolved, deny_reason, lock);
  return context.denials.deny(resolved.path, std::move(deny_reason));
}

}  // namespace

Reply handle_create(const SyscallContext& context, const Syscall& call) {
  std::string symlink_target;
  if (call.operation == Operation::make_symlink) {
    ErrnoOr<std::string> target = call.caller->read_string(call.arguments[2], PATH_MAX);
    RETURN_IF_ERROR(target);
    symlink_target = std::move(*target);
    if (symlink_target.empty()) return Errno(ENOENT);
  }
  // The kernel validates the node type before the path, and an empty path then fails with ENOENT.
  if (call.operation == Operation::make_node && mknod("", call.arguments[2], 0) != 0 && errno != ENOENT) {
    return Errno(errno);
  }
  const ErrnoOr<std::string> path = call.caller->read_string(call.arguments[1], PATH_MAX);
  RETURN_IF_ERROR(path);
  std::optional<BrokerLock> lock;
  const ErrnoOr<ResolvedPath> result = context.resolve_for_creation(call, *path, {}, lock);
  RETURN_IF_ERROR(result);
  const ResolvedPath& resolved = *result;
  // `mkdir -p` calls mkdir on every ancestor, which must not be reported as a denial.
  RETURN_IF_ERROR(resolved.check_absent(EEXIST));
  const FileChange change = context.git.is_symlink_probe(resolved, symlink_target)
                                ? FileChange::write
                                : get_change_for_operation(call.operation);
  auto deny_reason = context.check_new_entry(resolved, change);
  context.git.record_creation_attempt(call, resolved);
  if (deny_reason) {
    if (auto reply = create_protected_entry(context, call, resolved, change, *deny_reason, lock))
      return std::move(*reply);
  } else if (call.operation == Operation::make_symlink) {
    RETURN_IF_ERROR(context.denials.deny_if_set(
        resolved.path, check_symlink_target(context.checker, resolved.path, symlink_target)));
  }
  context.journal.record_creation(resolved);
  const int dir_fd = resolved.dir_fd.get();
  const std::string name = resolved.get_original_component();
  if (call.operation == Operation::make_symlink)
    return to_errno_or(symlinkat(symlink_target.c_str(), dir_fd, name.c_str()));
  umask(call.caller->get_state().umask);
  const auto mode = static_cast<mode_t>(call.arguments[2]);
  if (call.operation == Operation::make_node) {
    return to_errno_or(mknodat(dir_fd, name.c_str(), mode, static_cast<uint32_t>(call.arguments[3])));
  }
  if (mkdirat(dir_fd, name.c_str(), mode) != 0) return Errno(errno);
  if (!deny_reason) context.checker.filesystem().on_directory_created(resolved.path);
  return Reply::success();
}

}  // namespace cordon::broker
