// A root filesystem that contains only explicit bind mounts. Confines a helper on kernels without Landlock.
#pragma once

#include <string>

#include "base/fd.h"

namespace cordon {

// The process must be single-threaded.
class MinimalRootFs {
 public:
  // Enters new user and mount namespaces.
  MinimalRootFs();

  // Mounts `file` read-only at `target_path`, which is absolute and normalized. `file` must have been opened
  // after the constructor ran.
  void bind_mount(const Fd& file, const std::string& target_path) const;

  // Afterwards the caller must deny itself chroot and the mount syscalls, and hold no fd for any other
  // directory.
  void enter() const;

 private:
  Fd root_;
};

}  // namespace cordon
