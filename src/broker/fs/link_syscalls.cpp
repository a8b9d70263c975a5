// Handles link, which may neither give a protected file an unprotected path nor the reverse.
#include "broker/fs/file_syscalls.h"

namespace cordon::broker {

Reply handle_link(const SyscallContext& context, const Syscall& call) {
  const int flags = call.get_int_argument(4);
  if ((flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) != 0) return Errno(EINVAL);
  const BrokerLock lock = context.acquire_lock(BrokerLock::Mode::exclusive);
  const LookupOptions::LastComponent last_component = (flags & AT_SYMLINK_FOLLOW) != 0
                                                          ? LookupOptions::LastComponent::follow
                                                          : LookupOptions::LastComponent::no_follow;
  const auto from = context.resolver.resolve_path(call, 0, {last_component, (flags & AT_EMPTY_PATH) != 0});
  RETURN_IF_ERROR(from);
  RETURN_IF_ERROR(from->get_status());
  const mode_t type = from->get_status()->st_mode;
  if (from->has_trailing_slash && !S_ISDIR(type)) return Errno(ENOTDIR);
  const auto to = context.resolver.resolve_path(call, 2, {});
  RETURN_IF_ERROR(to);
  RETURN_IF_ERROR(to->check_absent(EEXIST));
  if (to->has_trailing_slash) return Errno(ENOENT);
  // Programs fall back to copying on EXDEV.
  if (!is_on_same_mount(*from, *to)) {
    if (!context.private_entries.is_link_probe(*from, *to) || context.check_new_entry(*to, FileChange::write))
      return Errno(EXDEV);
    context.journal.record_creation(*to);
    return to_errno_or(mknodat(to->dir_fd.get(), to->component.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0));
  }

  // A new hard link gives read and write access to the file.
  if (!S_ISDIR(type))
    RETURN_IF_ERROR(
        context.denials.deny_if_set(from->path, context.checker.find_deny_reason(*from, FileChange::write)));
  if (auto deny_reason = context.check_new_entry(*to, get_creation_change(type))) {
    if (context.try_omit_skill(call, *to, *deny_reason)) return create_placeholder(*to);
    return context.denials.deny(to->path, std::move(*deny_reason));
  }
  RETURN_IF_ERROR(context.git.check_link(call, *from, *to));
  context.journal.record_creation(*to);
  const int result =
      from->component.empty()
          ? linkat(AT_FDCWD, get_proc_fd_path(from->dir_fd).c_str(), to->dir_fd.get(), to->component.c_str(),
                   AT_SYMLINK_FOLLOW)
          : linkat(from->dir_fd.get(), from->component.c_str(), to->dir_fd.get(), to->component.c_str(), 0);
  if (result != 0) return Errno(errno);
  context.hard_links.record_link(*from, *to);
  return Reply::success();
}

}  // namespace cordon::broker
