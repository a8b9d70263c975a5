#include "broker/fs/open_operation.h"

#include <sys/sysmacros.h>

#include <cstdio>

#include "base/file_state.h"
#include "base/files.h"
#include "base/paths.h"
#include "broker/fs/masked_files.h"
#include "seccomp/continue_rules.h"

namespace cordon::broker {
namespace {

// Returns true if `resolved.path` refers to the same file in the sandbox's mount tree.
bool is_reachable_by_path(const ResolvedPath& resolved) {
  const auto path_status = get_file_status(resolved.path);
  return path_status && is_same_file(*path_status, *resolved.get_status());
}

}  // namespace

OpenOperation::OpenOperation(const SyscallContext& context, const Syscall& call, const open_how& how,
                             bool has_flags_in_memory)
    : context_(context),
      call_(call),
      flags_(how.flags & kKnownOpenFlags),
      request_{call, flags_,
               static_cast<mode_t>((flags_ & (O_CREAT | kTmpfileFlag)) != 0 ? how.mode & 07777 : 0)},
      resolves_in_root_((how.resolve & RESOLVE_IN_ROOT) != 0),
      has_flags_in_memory_(has_flags_in_memory) {}

bool OpenOperation::can_kernel_proceed() const {
  return can_continue_open(context_.launch.mode, has_flags_in_memory_ ? std::nullopt : std::optional(flags_));
}

// Opens a device or a file in /proc. Each writable one has a Landlock rule, unless it was inherited as a
// writable fd.
Reply OpenOperation::open_special_file(const ResolvedPath& resolved, bool has_writable_fd) {
  if (!has_writable_fd && can_kernel_proceed()) return Reply::proceed();
  if (is_private_cordon_proc_path(resolved.path)) return Errno(EACCES);
  // A stream inherited for reading may be any host device.
  if (!has_writable_fd && request_.has_write_access() && !is_reachable_by_path(resolved))
    return Errno(EACCES);
  if (S_ISCHR(resolved.get_status()->st_mode) && resolved.get_status()->st_rdev == makedev(5, 0)) {
    const Fd terminal = open_no_symlinks(AT_FDCWD, call_.caller->get_terminal_path(), O_PATH);
    return terminal ? reopen_file(terminal, flags_) : Errno(ENXIO);
  }
  return request_.open_unchecked(resolved);
}

// For an existing file that the policy allows the command to write. Returns nullopt if the file can be opened
// directly.
std::optional<Reply> OpenOperation::prepare_write(const ResolvedPath& resolved) {
  ErrnoOr<ContentFilter> filter = context_.git.check_write(request_, resolved);
  RETURN_IF_ERROR(filter);
  context_.record_inode_change(resolved, SyscallContext::InodeChange::content);
  const bool drops_content = (flags_ & O_TRUNC) != 0 && !*filter;
  RETURN_IF_ERROR(context_.hard_links.prepare_write(
      resolved, drops_content ? ContentMode::discard : ContentMode::preserve));
  if (!*filter) return std::nullopt;
  return context_.git.open_through_filter(request_, resolved, std::move(*filter));
}

Reply OpenOperation::open_existing_file(const ResolvedPath& resolved) {
  AccessChecker& checker = context_.checker;
  const mode_t type = resolved.get_status()->st_mode;
  if (request_.is_exclusive())
    return context_.git.is_logically_removed(resolved.path) ? create_file(resolved) : Errno(EEXIST);
  if ((flags_ & O_CREAT) != 0 && S_ISDIR(type)) return Errno(EISDIR);
  if (((flags_ & O_DIRECTORY) != 0 || resolved.has_trailing_slash) && !S_ISDIR(type)) return Errno(ENOTDIR);
  if (S_ISLNK(type)) return Errno(ELOOP);
  if ((flags_ & kTmpfileFlag) != 0) return open_tmpfile(resolved);
  // As with /dev/stdout, a process that has a file open for writing may reopen it for writing.
  const bool has_writable_fd = resolved.is_from_writable_fd;
  if (auto reply =
          context_.special_files ? context_.special_files->try_open(call_, resolved, flags_) : std::nullopt)
    return std::move(*reply);
  if (S_ISCHR(type) || S_ISBLK(type)) return open_special_file(resolved, has_writable_fd);

  const bool is_write = (flags_ & O_ACCMODE) != O_RDONLY || (flags_ & O_TRUNC) != 0;
  if (is_write && S_ISDIR(type)) return Errno(EISDIR);
  if (!is_write) {
    if (const Fd masked = open_masked_file(context_.launch.interception_artifacts, resolved.path))
      return reopen_file(masked, flags_);
  }
  if (request_.has_read_access() && resolved.path.starts_with('/')) {
    const bool is_routine = context_.git.is_routine_read(call_, resolved);
    RETURN_IF_ERROR(context_.denials.deny_if_set(checker.find_read_denial(resolved.path, is_routine)));
  }
  if (auto reply = is_write ? std::nullopt : context_.private_entries.try_open_masked(resolved, flags_))
    return std::move(*reply);
  // Landlock hides more than the rules list, such as an editor's temporary copy of a credential, and does not
  // apply to the broker.
  if (!is_write && can_kernel_proceed() &&
      (resolved.component.empty() || checker.rules().find_writable_root(resolved.path) == nullptr))
    return Reply::proceed();
  if (is_within(resolved.path, "/proc")) return open_special_file(resolved, false);
  if (is_write && !has_writable_fd) {
    if (auto deny_reason = checker.find_deny_reason(resolved, FileChange::write))
      return open_protected_file(resolved, std::move(*deny_reason));
    if (auto reply = prepare_write(resolved)) return std::move(*reply);
  }
  if (Fd substitute = is_write ? Fd() : context_.git.open_substitute(call_, resolved))
    return Reply::from_file(std::move(substitute), flags_);
  const bool is_named_fifo = S_ISFIFO(type) && resolved.path.starts_with('/');
  if (!is_named_fifo || (flags_ & O_NONBLOCK) != 0) return request_.open_unchecked(resolved);
  return call_.run_async([fifo = std::make_shared<ErrnoOr<Fd>>(resolved.open_path_fd()), flags = flags_] {
    return reopen_file(*fifo, flags);
  });
}

Reply OpenOperation::open_tmpfile(const ResolvedPath& resolved) {
  // An O_TMPFILE file has no path to protect until it is linked, but it uses space on the filesystem where it
  // is created.
  if (context_.checker.rules().find_writable_root(resolved.path) != nullptr)
    return request_.open_unchecked(resolved);
  // tmpfile(3) ignores TMPDIR. With O_EXCL the file can never be linked, so its location is not observable.
  if (resolved.path == P_tmpdir && (flags_ & O_EXCL) != 0) {
    const std::string& temp_directory = context_.launch.policy.host_paths.temp;
    const ErrnoOr<ResolvedPath> temp_resolved =
        context_.resolver.resolve_fd(to_errno_or(open_no_symlinks(AT_FDCWD, temp_directory, O_PATH)));
    RETURN_IF_ERROR(temp_resolved);
    return request_.open_unchecked(*temp_resolved);
  }
  auto deny_reason = context_.checker.find_deny_reason(resolved.path, FileChange::write);
  return deny_reason ? context_.denials.deny(resolved.path, std::move(*deny_reason)) : Errno(EROFS);
}

// Formatters open every file O_RDWR but modify few. A write to the returned fd fails with EBADF, and the
// denial explains that error if the command then fails.
Reply OpenOperation::open_read_only(const ResolvedPath& resolved, DenyReason deny_reason) {
  deny_reason.decision.rule += ", so it was opened read-only";
  deny_reason.decision.is_routine = true;
  context_.denials.deny(resolved.path, std::move(deny_reason));
  const uint64_t read_flags = flags_ & ~uint64_t{O_ACCMODE};
  if (auto reply = context_.private_entries.try_open_masked(resolved, read_flags)) return std::move(*reply);
  return reopen_file(resolved.open_path_fd(), read_flags);
}

Reply OpenOperation::open_protected_file(const ResolvedPath& resolved, DenyReason deny_reason) {
  if (request_.has_write_access()) RETURN_IF_ERROR(request_.apply_caller_state());
  if (auto reply = context_.git.try_check_out(request_, resolved, deny_reason, lock_))
    return std::move(*reply);
  if (context_.try_omit_skill(call_, resolved, deny_reason)) return open_placeholder(resolved, flags_);
  if (auto reply = context_.git.try_open_validated(request_, resolved, deny_reason)) return std::move(*reply);
  if (resolved.get_status() && S_ISREG(resolved.get_status()->st_mode) &&
      (flags_ & (O_ACCMODE | O_TRUNC | O_APPEND)) == O_RDWR &&
      deny_reason.kind != DenyReason::Kind::outside_roots) {
    return open_read_only(resolved, std::move(deny_reason));
  }
  return context_.denials.deny(resolved.path, std::move(deny_reason));
}

Reply OpenOperation::create_file(const ResolvedPath& resolved) {
  auto deny_reason = context_.check_new_entry(resolved, FileChange::write);
  if (!deny_reason) context_.journal.record_creation(resolved);
  if (auto reply = context_.git.try_create_file(request_, resolved, deny_reason)) return std::move(*reply);
  return deny_reason ? open_protected_file(resolved, std::move(*deny_reason))
                     : request_.open_unchecked(resolved);
}

Reply OpenOperation::open_path(const std::string& path, bool needs_exclusive_lock) {
  const bool follows_symlink = (flags_ & O_NOFOLLOW) == 0 && !request_.is_exclusive();
  const LookupOptions lookup{
      follows_symlink ? LookupOptions::LastComponent::follow : LookupOptions::LastComponent::no_follow, false,
      resolves_in_root_, (flags_ & O_CREAT) != 0, context_.launch.mode.traps_all_opens()};
  if (needs_exclusive_lock) lock_.emplace(context_.lock_file, BrokerLock::Mode::exclusive);
  const ErrnoOr<ResolvedPath> result =
      needs_exclusive_lock
          ? context_.resolver.resolve_path(*call_.caller, call_.get_int_argument(0), path, lookup)
          : context_.resolve_for_creation(call_, path, lookup, lock_);
  RETURN_IF_ERROR(result);
  const ResolvedPath& resolved = *result;
  RETURN_IF_ERROR(context_.check_followed_symlinks(resolved));
  if ((flags_ & O_CREAT) != 0 && resolved.has_trailing_slash && !resolved.is_dot_or_dot_dot()) {
    return Errno(resolved.check_directory_lookup().error_or(EISDIR));
  }
  if (const auto& status = resolved.get_status(); !status)
    return status.error() == ENOENT && (flags_ & O_CREAT) != 0 ? create_file(resolved)
                                                               : Errno(status.error());
  return !needs_exclusive_lock && is_modifying() && has_other_hard_links(resolved)
             ? open_path(path, true)
             : open_existing_file(resolved);
}

}  // namespace cordon::broker
