// Decides one open whose arguments have been read, and performs it if it is allowed.
#pragma once

#include <linux/openat2.h>

#include "broker/fs/syscall_context.h"

namespace cordon::broker {

// openat ignores other bits, and openat2 rejects them. O_LARGEFILE is omitted because the kernel adds it.
inline constexpr uint64_t kKnownOpenFlags = O_ACCMODE | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_APPEND |
                                            O_NONBLOCK | O_SYNC | O_ASYNC | O_DIRECT | O_NOFOLLOW |
                                            O_NOATIME | O_CLOEXEC | O_TMPFILE;

class OpenOperation {
 public:
  // `has_flags_in_memory` means that the flags, like the path, could change before the kernel reads them
  // again.
  OpenOperation(const SyscallContext& context, const Syscall& call, const open_how& how,
                bool has_flags_in_memory);

  Reply open_path(const std::string& path, bool needs_exclusive_lock = false);  // Refers to the broker lock.

  // Returns true if Landlock alone enforces the policy for this syscall, however the calling process changes
  // the arguments after the check.
  bool can_kernel_proceed() const;

  bool is_modifying() const { return request_.is_modifying(); }

 private:
  Reply create_file(const ResolvedPath& resolved);
  Reply open_existing_file(const ResolvedPath& resolved);
  std::optional<Reply> prepare_write(const ResolvedPath& resolved);
  Reply open_special_file(const ResolvedPath& resolved, bool has_writable_fd);
  Reply open_tmpfile(const ResolvedPath& resolved);
  Reply open_protected_file(const ResolvedPath& resolved, DenyReason deny_reason);
  Reply open_read_only(const ResolvedPath& resolved, DenyReason deny_reason);

  const SyscallContext& context_;
  const Syscall& call_;
  const uint64_t flags_;
  OpenRequest request_;
  bool resolves_in_root_;
  bool has_flags_in_memory_;
  std::optional<BrokerLock> lock_;
};

}  // namespace cordon::broker
