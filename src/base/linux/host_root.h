// Lets a process in the sandbox's mount namespace resolve paths as the host's programs do.
#pragma once

#include "base/fd.h"

namespace cordon {

// While in scope, the root directory of all of this process's threads is `host_root`. Needs CAP_SYS_CHROOT,
// and changes the working directory. Does nothing if `host_root` is invalid, as without a mount namespace.
class ScopedHostRoot {
 public:
  explicit ScopedHostRoot(const Fd& host_root);
  ~ScopedHostRoot();
  ScopedHostRoot(const ScopedHostRoot&) = delete;
  ScopedHostRoot& operator=(const ScopedHostRoot&) = delete;

 private:
  Fd sandbox_root_;
};

}  // namespace cordon
