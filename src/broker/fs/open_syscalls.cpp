// Reads and validates the arguments of the open family of syscalls. By default only opens that could write
// are trapped; with IsolationMode::traps_all_opens, all are.
#include <sys/syscall.h>

#include <climits>

#include "broker/fs/file_syscalls.h"
#include "broker/fs/open_operation.h"

namespace cordon::broker {
namespace {

constexpr size_t kMaxOpenHowSize = 4096;

// The kernel validates the flags before the path, and an empty path then fails with ENOENT.
ErrnoOr<void> validate_open_flags(const open_how& how) {
  if (syscall(SYS_openat2, AT_FDCWD, "", &how, sizeof how) < 0 && errno != ENOENT) return Errno(errno);
  return {};
}

// Asks the kernel whether `path` satisfies the RESOLVE_* flags in `how`.
ErrnoOr<void> check_resolve_flags(const Syscall& call, std::string path, const open_how& how) {
  const Fd dir_fd = call.caller->open_directory(call.get_int_argument(0)).value_or(Fd());
  bool follows_symlink =
      (how.flags & O_NOFOLLOW) == 0 && (how.flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
  for (; (how.flags & O_CREAT) != 0 && path.size() > 1 && path.ends_with('/'); follows_symlink = false)
    path.pop_back();
  const auto probe_path = [&](uint64_t resolve) {
    const open_how probe_how{uint64_t{O_PATH | O_CLOEXEC} | (follows_symlink ? 0 : O_NOFOLLOW), 0, resolve};
    return to_errno_or(Fd(syscall(SYS_openat2, dir_fd.get(), path.c_str(), &probe_how, sizeof probe_how)));
  };
  const ErrnoOr<Fd> result = probe_path(how.resolve);
  const bool has_forbidden_symlink = has_errno(result, ELOOP) && ((how.resolve & RESOLVE_NO_SYMLINKS) != 0 ||
                                                                  !has_errno(probe_path(0), ELOOP));
  if (has_forbidden_symlink || has_errno(result, EXDEV) || has_errno(result, EAGAIN))
    return Errno(result.error());
  return {};
}

}  // namespace

Reply handle_open(const SyscallContext& context, const Syscall& call) {
  const open_how how{call.arguments[2] & kKnownOpenFlags, call.arguments[3]};
  if ((how.flags & (O_DIRECTORY | kTmpfileFlag)) != 0 && (how.flags & (O_CREAT | kTmpfileFlag)) != 0) {
    RETURN_IF_ERROR(validate_open_flags({how.flags}));
  }
  const ErrnoOr<std::string> path = call.caller->read_string(call.arguments[1], PATH_MAX);
  RETURN_IF_ERROR(path);
  return OpenOperation(context, call, how, false).open_path(*path);
}

Reply handle_openat2(const SyscallContext& context, const Syscall& call) {
  open_how how{};
  const uint64_t size = call.arguments[3];
  if (size < sizeof how || size > kMaxOpenHowSize) return Errno(size < sizeof how ? EINVAL : E2BIG);
  std::string bytes(size, '\0');
  RETURN_IF_ERROR(call.caller->read_memory(call.arguments[2], bytes.data(), size));
  if (bytes.find_first_not_of('\0', sizeof how) != std::string::npos) return Errno(E2BIG);
  bytes.copy(reinterpret_cast<char*>(&how), sizeof how);
  RETURN_IF_ERROR(validate_open_flags(how));

  OpenOperation operation(context, call, how, true);
  if (!operation.is_modifying() && operation.can_kernel_proceed()) return Reply::proceed();
  // An O_PATH fd cannot be injected. Every user of openat2 has a fallback for older kernels.
  if ((how.flags & O_PATH) != 0) return Errno(ENOSYS);
  const ErrnoOr<std::string> path = call.caller->read_string(call.arguments[1], PATH_MAX);
  RETURN_IF_ERROR(path);
  if (how.resolve != 0) RETURN_IF_ERROR(check_resolve_flags(call, *path, how));
  return operation.open_path(*path);
}

}  // namespace cordon::broker
