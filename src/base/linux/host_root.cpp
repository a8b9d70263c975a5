#include "base/linux/host_root.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/exit_status.h"

namespace cordon {
namespace {

bool change_root(const Fd& directory) {
  return fchdir(directory.get()) == 0 && chroot(".") == 0;
}

}  // namespace

ScopedHostRoot::ScopedHostRoot(const Fd& host_root) {
  if (!host_root) return;
  sandbox_root_ = Fd(check_syscall(open("/", O_PATH | O_CLOEXEC), "open", "/"));
  if (!change_root(host_root)) fail_errno("enter the host's root directory");
}

ScopedHostRoot::~ScopedHostRoot() {
  // In the host's root, later syscalls on a command's behalf would bypass the sandbox's mounts. abort
  // would not do, since the kernel can discard its signal in PID 1.
  if (sandbox_root_ && !change_root(sandbox_root_)) _exit(kSandboxErrorStatus);
}

}  // namespace cordon
