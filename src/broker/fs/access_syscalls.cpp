// Handles access, faccessat and faccessat2 with W_OK, which the kernel answers from file modes and mounts
// alone. The answer grants nothing, and a negative one is not reported as a denial.
#include <sys/syscall.h>

#include <climits>

#include "base/paths.h"
#include "broker/fs/file_syscalls.h"

namespace cordon::broker {
namespace {

// A directory is writable if a file of this name, which no built-in rule protects, could be created in it.
// The dot makes it an application's entry in the home directory.
constexpr const char* kOrdinaryEntryName = ".cordon-access-check";

// rm and mv check only in order to prompt about a write-protected file, and rm gives up on EROFS. Whether
// the file can be removed is another question, whose denial the report should explain.
bool checks_only_to_prompt(const CallingThread& caller) {
  return caller.has_name("rm") || caller.has_name("mv");
}

ErrnoOr<ResolvedPath> resolve_access_target(const SyscallContext& context, const Syscall& call) {
  const ErrnoOr<std::string> path = call.caller->read_string(call.arguments[1], PATH_MAX);
  RETURN_IF_ERROR(path);
  const int dir_fd = call.get_int_argument(0);
  const int flags = call.get_int_argument(2);
  using enum LookupOptions::LastComponent;
  ErrnoOr<ResolvedPath> resolved = context.resolver.resolve_path(
      *call.caller, dir_fd, *path,
      {.last_component = (flags & AT_SYMLINK_NOFOLLOW) != 0 ? no_follow : follow,
       .allows_empty_path = (flags & AT_EMPTY_PATH) != 0,
       .records_symlinks = context.launch.mode.traps_all_opens()});
  RETURN_IF_ERROR(resolved);
  if (path->empty() && dir_fd >= 0) {
    const ErrnoOr<RemoteFd> remote_fd = call.caller->get_remote_fd(dir_fd);
    resolved->is_from_writable_fd = remote_fd && grants_write_access(remote_fd->flags);
  }
  RETURN_IF_ERROR(context.check_followed_symlinks(*resolved));
  RETURN_IF_ERROR(resolved->get_status());
  if (resolved->has_trailing_slash && !S_ISDIR(resolved->get_status()->st_mode)) return Errno(ENOTDIR);
  return resolved;
}

// The broker performs the caller's writes, so its own effective credentials apply, with or without
// AT_EACCESS.
ErrnoOr<void> check_file_mode(const ResolvedPath& resolved, int mode) {
  return to_errno_or(
      static_cast<int>(syscall(SYS_faccessat2, resolved.dir_fd.get(), resolved.component.c_str(), mode,
                               AT_EACCESS | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)));
}

ErrnoOr<void> check_policy_for_write(const SyscallContext& context, const Syscall& call,
                                     const ResolvedPath& resolved) {
  std::optional<DenyReason> deny_reason = context.checker.find_deny_reason(resolved, FileChange::write);
  if (!deny_reason || context.git.can_replace_protected(call, resolved.path, *deny_reason) ||
      context.omitted_skills.can_omit(call, resolved, *deny_reason))
    return {};
  return context.denials.deny(resolved.path, std::move(*deny_reason));
}

ErrnoOr<void> check_policy_for_new_entry(const SyscallContext& context, const Syscall& call,
                                         const ResolvedPath& directory) {
  ErrnoOr<Fd> dir_fd = directory.open_path_fd();
  RETURN_IF_ERROR(dir_fd);
  return check_policy_for_write(
      context, call, {std::move(*dir_fd), kOrdinaryEntryName, join_path(directory.path, kOrdinaryEntryName)});
}

}  // namespace

Reply handle_access(const SyscallContext& context, const Syscall& call,
                    const std::function<bool(const ResolvedPath&)>& can_connect) {
  const int mode = call.get_int_argument(3);
  const bool has_unknown_bits =
      (mode & ~(R_OK | W_OK | X_OK)) != 0 ||
      (call.get_int_argument(2) & ~(AT_EACCESS | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) != 0;
  if (has_unknown_bits || checks_only_to_prompt(*call.caller)) return Reply::proceed();

  const DenialQueue::ScopedDiscard discard_denials(context.denials);
  const ErrnoOr<ResolvedPath> result = resolve_access_target(context, call);
  RETURN_IF_ERROR(result);
  const ResolvedPath& resolved = *result;
  const mode_t type = resolved.get_status()->st_mode;
  // With namespaces, /dev and /proc contain only what the command may open.
  if (S_ISCHR(type) || S_ISBLK(type) || is_within(resolved.path, "/proc")) {
    if (context.special_files != nullptr) RETURN_IF_ERROR(context.special_files->check_write(resolved));
    return Reply::proceed();
  }
  RETURN_IF_ERROR(check_file_mode(resolved, mode));
  if (resolved.is_from_writable_fd) return Reply::success();
  // Write permission on a socket file is the permission to connect.
  if (S_ISSOCK(type)) return can_connect(resolved) ? Reply::success() : Errno(EACCES);
  return S_ISDIR(type) ? check_policy_for_new_entry(context, call, resolved)
                       : check_policy_for_write(context, call, resolved);
}

}  // namespace cordon::broker
