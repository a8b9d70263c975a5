#include "sandbox/linux/seccomp_filter.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/linux/clone_stack.h"
#include "base/linux/host_remedies.h"
#include "seccomp/compiled_filter.h"
#include "seccomp/syscall_table.h"

namespace cordon {

namespace {

// SPEC_ALLOW stops the kernel from slowing the command with a speculation mitigation that only protects a
// process from itself.
constexpr unsigned kBaseFilterFlags = SECCOMP_FILTER_FLAG_SPEC_ALLOW;
// Without WAIT_KILLABLE_RECV (Linux 5.19), a signal would restart a syscall that the broker has already
// performed.
constexpr unsigned kListenerFilterFlags =
    kBaseFilterFlags | SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;

}  // namespace

Fd install_seccomp_filter(const IsolationMode& mode) {
  const std::span<const sock_filter> code = get_compiled_filter(get_filter_variant(mode));
  const sock_fprog program{static_cast<uint16_t>(code.size()), const_cast<sock_filter*>(code.data())};

  if (mode.uses_ptrace()) {
    check_syscall(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kBaseFilterFlags, &program),
                  "install the seccomp filter");
    return {};
  }
  Fd listener(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kListenerFilterFlags, &program));
  if (!listener && (errno == EBUSY || errno == EINVAL)) {
    throw HostUnsupported("this host provides neither user namespaces nor a seccomp listener; " +
                          get_listener_remedy(read_host_info()));
  }
  if (!listener) fail_errno("install the seccomp filter");
  return listener;
}

void require_trapped_opens() {
  for (const long syscall_number : {
#ifdef SYS_open
           SYS_open, SYS_creat,
#endif
           SYS_openat, SYS_openat2}) {
    if (syscall(syscall_number, -1L, O_WRONLY, O_WRONLY, 0, 0, broker::kProbeArgument) < 0 &&
        errno == broker::kProbeError)
      continue;
    throw HostUnsupported(
        "another program's seccomp listener intercepts the syscalls that cordon must check; " +
        get_listener_remedy(read_host_info()));
  }
}

bool is_seccomp_listener_available() {
  // The kernel validates the flags before it reads the program.
  if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kListenerFilterFlags, nullptr) < 0 && errno == EINVAL)
    return false;
  if (prctl(PR_GET_SECCOMP) == 0) return true;
  // Only installing a filter reveals whether an inherited filter has the single listener. A filter cannot be
  // removed, so a child process does the probe.
  bool is_listener_in_use = false;
  const auto probe_listener = [](void* result) {
    sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    const sock_fprog program{1, &allow};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    *static_cast<bool*>(result) =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kListenerFilterFlags, &program) < 0 && errno == EBUSY;
    return 0;
  };
  const pid_t child =
      check_syscall(clone(probe_listener, CloneStack().top(), CLONE_VM | CLONE_VFORK, &is_listener_in_use),
                    "start a process");
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, __WALL));
  return !is_listener_in_use;
}

}  // namespace cordon
