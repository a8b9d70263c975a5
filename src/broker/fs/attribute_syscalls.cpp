// Handles changes of mode, owner, timestamps, extended attributes and length. Landlock restricts only the
// length.
#include <linux/limits.h>
#include <sys/xattr.h>

#include <csignal>

#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "broker/fs/file_syscalls.h"

namespace cordon::broker {
namespace {

constexpr int kPathFlags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;

// Reads two timestamps of one or two words each.
template <typename Word>
ErrnoOr<std::array<timespec, 2>> read_times(const Syscall& call, TimeFormat format) {
  std::array<timespec, 2> times{};
  std::array<Word, 4> words{};
  const size_t words_per_time = format == TimeFormat::seconds ? 1 : 2;
  RETURN_IF_ERROR(
      call.caller->read_memory(call.arguments[3], words.data(), 2 * words_per_time * sizeof(Word)));
  for (size_t i = 0; i < 2; ++i) {
    long fraction = words_per_time == 1 ? 0 : words.at(i * words_per_time + 1);
    if (call.is_32_bit) fraction = static_cast<int32_t>(fraction);  // The upper half is padding.
    if (format == TimeFormat::microseconds)
      fraction = fraction < 0 || fraction >= 1'000'000 ? -1 : fraction * 1000;
    times.at(i) = {words.at(i * words_per_time), fraction};
  }
  return times;
}

Reply set_times(const Syscall& call, const Fd& file) {
  std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_NOW}}};
  const auto format = static_cast<TimeFormat>(call.arguments[4]);
  if (call.arguments[3] != 0) {
    const bool has_32_bit_fields = call.is_32_bit && format != TimeFormat::nanoseconds_64;
    const auto requested_times =
        has_32_bit_fields ? read_times<int32_t>(call, format) : read_times<int64_t>(call, format);
    RETURN_IF_ERROR(requested_times);
    times = *requested_times;
  }
  return to_errno_or(utimensat(file.get(), "", times.data(), kPathFlags));
}

Reply set_owner(const Syscall& call, const Fd& file) {
  if (fchownat(file.get(), "", call.get_int_argument(3), call.get_int_argument(4), kPathFlags) == 0)
    return Reply::success();
  // Other UIDs are unmapped in the sandbox, which causes EINVAL. Programs expect and handle EPERM from chown.
  return Errno(errno == EINVAL ? EPERM : errno);
}

Reply change_extended_attribute(const Syscall& call, const Fd& file) {
  const ErrnoOr<std::string> name = call.caller->read_string(call.arguments[3], XATTR_NAME_MAX + 1);
  if (!name) return Errno(name.error() == ENAMETOOLONG ? ERANGE : name.error());
  if (call.operation == Operation::remove_attribute)
    return to_errno_or(removexattr(get_proc_fd_path(file).c_str(), name->c_str()));
  if (call.arguments[5] > XATTR_SIZE_MAX) return Errno(E2BIG);
  std::string value(call.arguments[5], '\0');
  RETURN_IF_ERROR(call.caller->read_memory(call.arguments[4], value.data(), value.size()));
  return to_errno_or(setxattr(get_proc_fd_path(file).c_str(), name->c_str(), value.data(), value.size(),
                              call.get_int_argument(6)));
}

off_t get_length_argument(const Syscall& call) {
  if (call.arguments[2] == kSplitLength)
    return static_cast<off_t>(call.arguments[3] | call.arguments[4] << 32);
  return call.is_32_bit ? call.get_int_argument(3) : static_cast<off_t>(call.arguments[3]);
}

Reply set_length(const Syscall& call, const Fd& file) {
  const off_t length = get_length_argument(call);
  struct stat status{};
  if (static_cast<rlim_t>(length) > call.caller->get_limit(RLIMIT_FSIZE) && fstat(file.get(), &status) == 0 &&
      S_ISREG(status.st_mode) && length > status.st_size) {
    tgkill(call.caller->process(), call.caller->thread(), SIGXFSZ);
    return Errno(EFBIG);
  }
  return to_errno_or(truncate(get_proc_fd_path(file).c_str(), length));
}

Reply apply_attribute_change(const Syscall& call, const Fd& file, bool is_open_fd) {
  const auto mode = static_cast<mode_t>(call.arguments[3]);
  switch (call.operation) {
    case Operation::set_mode:
      return to_errno_or(is_open_fd ? fchmod(file.get(), mode) : chmod(get_proc_fd_path(file).c_str(), mode));
    case Operation::set_owner:
      return set_owner(call, file);
    case Operation::set_times:
      return set_times(call, file);
    case Operation::truncate:
      return set_length(call, file);
    default:
      return change_extended_attribute(call, file);
  }
}

// Programs often set the mode that a file already has.
bool sets_current_mode(const Syscall& call, const struct stat& status) {
  return call.operation == Operation::set_mode && ((status.st_mode ^ call.arguments[3]) & 07777) == 0;
}

Reply check_and_apply_change(const SyscallContext& context, const Syscall& call,
                             const ErrnoOr<ResolvedPath>& resolution) {
  RETURN_IF_ERROR(resolution);
  const ResolvedPath& resolved = *resolution;
  RETURN_IF_ERROR(resolved.get_status());
  const struct stat& status = *resolved.get_status();
  if (resolved.has_trailing_slash && !S_ISDIR(status.st_mode)) return Errno(ENOTDIR);
  if (call.operation == Operation::set_mode && S_ISLNK(status.st_mode)) return Errno(EOPNOTSUPP);
  const FileChange change =
      S_ISDIR(status.st_mode) ? FileChange::set_directory_attributes : FileChange::write;
  // Without namespaces, parts of /proc/PID, such as `net`, belong to the host.
  const bool is_caller_proc_path = is_within(
      resolved.path,
      format_text("/proc/{}{}", call.caller->process(), context.launch.mode.has_namespaces() ? "" : "/fd"));
  if (auto deny_reason =
          is_caller_proc_path ? std::nullopt : context.checker.find_deny_reason(resolved, change)) {
    // Archive extractors set the mode and timestamps of the files that they create.
    if (!deny_reason->optional_skills.empty() && call.operation != Operation::truncate &&
        (S_ISDIR(status.st_mode) || is_placeholder(resolved))) {
      return Reply::success();
    }
    if (!context.git.can_change_attributes(call, *deny_reason, status)) {
      if (sets_current_mode(call, status)) return Reply::success();
      return context.denials.deny(resolved.path, std::move(*deny_reason));
    }
  } else if (call.operation == Operation::truncate) {
    RETURN_IF_ERROR(context.git.check_truncation(call, resolved));
  }
  // A blob carries the file's extended attributes.
  const bool changes_content = call.operation == Operation::truncate ||
                               (S_ISREG(status.st_mode) && (call.operation == Operation::set_attribute ||
                                                            call.operation == Operation::remove_attribute));
  if (!sets_current_mode(call, status)) {
    context.record_inode_change(resolved, changes_content ? SyscallContext::InodeChange::content
                                                          : SyscallContext::InodeChange::attributes);
  }
  if (call.operation == Operation::truncate)
    RETURN_IF_ERROR(context.hard_links.prepare_write(resolved, ContentMode::preserve));
  const ErrnoOr<Fd> file = resolved.open_path_fd();
  RETURN_IF_ERROR(file);
  return apply_attribute_change(call, *file, false);
}

Reply handle_attribute_change_by_fd(const SyscallContext& context, const Syscall& call) {
  ErrnoOr<RemoteFd> remote_fd = call.caller->get_remote_fd(call.get_int_argument(0));
  RETURN_IF_ERROR(remote_fd);
  auto& [file, flags] = *remote_fd;
  if ((flags & O_PATH) != 0) return Errno(EBADF);
  // Only the sandbox's mount IDs distinguish a file that the broker opened from a file inherited from
  // outside.
  if (context.launch.mode.has_namespaces() && grants_write_access(flags) &&
      context.checker.was_checked_at_open(file))
    return apply_attribute_change(call, file, true);
  const BrokerLock lock = context.acquire_lock(BrokerLock::Mode::shared);
  return check_and_apply_change(context, call, context.resolver.resolve_fd(std::move(file)));
}

}  // namespace

Reply handle_attribute_change(const SyscallContext& context, const Syscall& call) {
  const int flags = call.get_int_argument(2);
  if ((flags & ~kPathFlags) != 0) return Errno(EINVAL);
  if (call.operation == Operation::truncate && get_length_argument(call) < 0) return Errno(EINVAL);
  if (call.operation == Operation::set_times && call.arguments[1] == 0 &&
      call.get_int_argument(0) != AT_FDCWD) {
    return flags == 0 ? handle_attribute_change_by_fd(context, call) : Errno(EINVAL);
  }
  if (call.arguments[2] == kByDescriptor) return handle_attribute_change_by_fd(context, call);
  // Truncation may replace a file that has other hard links.
  const BrokerLock lock = context.acquire_lock(
      call.operation == Operation::truncate ? BrokerLock::Mode::exclusive : BrokerLock::Mode::shared);
  const LookupOptions::LastComponent last_component = (flags & AT_SYMLINK_NOFOLLOW) != 0
                                                          ? LookupOptions::LastComponent::no_follow
                                                          : LookupOptions::LastComponent::follow;
  return check_and_apply_change(
      context, call, context.resolver.resolve_path(call, 0, {last_component, (flags & AT_EMPTY_PATH) != 0}));
}

}  // namespace cordon::broker
