// Handles unlink and rmdir.
#include "broker/fs/file_syscalls.h"

namespace cordon::broker {
namespace {

// Fails as the kernel would regardless of policy. Programs call rmdir on directories that may not be empty,
// and remove(3) tries unlink on a directory first.
ErrnoOr<void> predict_remove_failure(const ResolvedPath& resolved, int flags) {
  const auto& status = resolved.get_status();
  RETURN_IF_ERROR(status);
  const bool is_directory = S_ISDIR(status->st_mode);
  if (is_directory != (flags != 0)) return Errno(is_directory ? EISDIR : ENOTDIR);
  if (is_directory && status->st_nlink > 2) return Errno(ENOTEMPTY);
  return {};
}

}  // namespace

Reply handle_remove(const SyscallContext& context, const Syscall& call) {
  const int flags = call.get_int_argument(2);
  if ((flags & ~AT_REMOVEDIR) != 0) return Errno(EINVAL);
  std::optional<BrokerLock> lock(std::in_place, context.lock_file, BrokerLock::Mode::shared);
  const ErrnoOr<ResolvedPath> resolved = context.resolver.resolve_path(call, 0, {});
  RETURN_IF_ERROR(resolved);
  // The kernel itself rejects "." and "..".
  auto deny_reason = resolved->is_dot_or_dot_dot()
                         ? std::nullopt
                         : context.checker.find_deny_reason(*resolved, FileChange::remove);
  if (deny_reason) {
    RETURN_IF_ERROR(predict_remove_failure(*resolved, flags));
    if (!context.git.can_remove_protected(call, *resolved, flags))
      return context.denials.deny(resolved->path, std::move(*deny_reason));
  }
  if (auto reply = context.git.try_remove(call, *resolved, flags, std::move(deny_reason), lock))
    return std::move(*reply);
  if (flags == 0) context.record_inode_change(*resolved, SyscallContext::InodeChange::link_count);
  const ErrnoOr<void> result = context.journal.remove_entry(*resolved, [&] {
    return to_errno_or(unlinkat(resolved->dir_fd.get(), resolved->get_original_component().c_str(), flags));
  });
  if (has_errno(result, ENOTEMPTY) && context.git.try_defer_directory_removal(call, *resolved))
    return Reply::success();
  if (has_errno(result, EBUSY) && flags != 0 && context.private_entries.is_empty_mount_point(*resolved))
    return Reply::success();
  if (result && flags != 0) context.checker.filesystem().on_directory_removed(resolved->path);
  return result;
}

}  // namespace cordon::broker
