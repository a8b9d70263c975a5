// The flags and mode of a trapped open, and the broker's own open with them.
#pragma once

#include "broker/core/resolved_path.h"
#include "broker/transport/syscall.h"

namespace cordon::broker {

inline constexpr uint64_t kTmpfileFlag = O_TMPFILE & ~O_DIRECTORY;

struct OpenRequest {
  const Syscall& call;
  uint64_t flags;
  mode_t mode;              // 0 unless the open can create a file.
  mode_t caller_umask = 0;  // Set by apply_caller_state.

  bool has_read_access() const { return (flags & O_ACCMODE) != O_WRONLY; }
  bool has_write_access() const { return grants_write_access(flags); }
  bool is_modifying() const { return has_write_access() || (flags & (O_CREAT | O_TRUNC)) != 0; }
  bool is_exclusive() const { return (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL); }

  // Gives the broker the calling thread's umask. Fails with EMFILE if that thread has no free fd.
  ErrnoOr<void> apply_caller_state();

  // Opens `resolved`, which must have passed every check.
  Reply open_unchecked(const ResolvedPath& resolved);
};

}  // namespace cordon::broker
