#include "sandbox/linux/host_support.h"

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/files.h"
#include "base/format.h"
#include "base/linux/host_remedies.h"
#include "base/linux/landlock.h"

namespace cordon {
namespace {

bool has_zero_namespace_limit() {
  constexpr std::array kNamespaceTypes{"user", "net", "mnt", "pid", "ipc"};
  return std::ranges::any_of(kNamespaceTypes, [](const char* namespace_type) {
    return read_sysctl(format_text("user/max_{}_namespaces", namespace_type)) == "0";
  });
}

}  // namespace

void require_recent_kernel() {
  // mount_setattr (Linux 5.12) is the newest syscall that every mode requires. It validates the size argument
  // first, so this probe has no effect.
  if (landlock::get_abi_version() > 0 || syscall(SYS_mount_setattr, -1, "", 0, nullptr, 0) == 0 ||
      errno != ENOSYS)
    return;
  throw HostUnsupported("this kernel is too old to confine a command; " +
                        get_kernel_remedy(read_host_info()));
}

void require_landlock() {
  if (landlock::get_abi_version() >= landlock::kReferVersion) return;
  throw HostUnsupported(
      "this host provides neither user namespaces nor Landlock 2, which came with Linux 5.19; " +
      get_kernel_remedy(read_host_info()));
}

void require_process_memory_access() {
  if (read_symlink("/proc/self") != std::to_string(getpid()))
    throw HostUnsupported(
        "this host provides no user namespaces, and /proc does not show this process; mount it");
  if (parse_number(read_sysctl("kernel/yama/ptrace_scope")).value_or(0) < 2) return;
  throw HostUnsupported(
      "this host provides no user namespaces, and kernel.yama.ptrace_scope prevents cordon from reading a "
      "command's syscall arguments; " +
      get_namespace_remedy(read_host_info()));
}

void fail_namespace_step(std::string_view action) {
  const int error = errno;
  // EINVAL means that the kernel was built without the namespace type, and ENOSYS that a seccomp filter
  // denies the syscall.
  const bool is_unavailable = error == EPERM || error == EACCES || error == EINVAL || error == ENOSYS ||
                              (error == ENOSPC && has_zero_namespace_limit());
  errno = error;
  if (!is_unavailable) fail_errno(action);
  throw NamespacesUnavailable(format_text("cannot {}: {}", action, strerror(error)), error);
}

}  // namespace cordon
