#include "proxy/confine.h"

#include <linux/netlink.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/linux/capabilities.h"
#include "base/linux/landlock.h"
#include "base/linux/minimal_root_fs.h"
#include "base/linux/syscall_allowlist.h"
#include "base/paths.h"

namespace cordon::proxy {
namespace {

// Directories from which libc loads the NSS modules listed in nsswitch.conf.
constexpr std::string_view kLibraryDirectories = "/lib /lib64 /usr/lib /usr/lib64 /nix/store";
constexpr std::string_view kResolverFiles =
    "/etc/resolv.conf /etc/hosts /etc/host.conf /etc/gai.conf /etc/nsswitch.conf /etc/ld.so.cache";
// Directories in which services replace resolv.conf when the network changes.
constexpr std::string_view kResolverDirectories = "/run/systemd/resolve /run/resolvconf /run/NetworkManager";

constexpr std::string_view kAllowedSyscalls =
    "read write readv writev pread64 lseek close dup pipe2 splice fstat newfstatat statx "
    "accept4 bind connect shutdown getsockname getpeername getsockopt setsockopt "
    "sendto sendmsg sendmmsg recvfrom recvmsg poll ppoll "
    "epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 timerfd_create timerfd_settime "
    "brk mmap mremap munmap mprotect madvise futex rseq set_robust_list sched_yield "
    "rt_sigaction rt_sigprocmask rt_sigreturn restart_syscall exit exit_group "
    "getpid gettid getuid geteuid getrandom uname clock_gettime clock_nanosleep gettimeofday";

Strings get_readable_paths(bool can_read_etc) {
  Strings paths;
  // A rule for a single file stops applying when the file is replaced, as VPN clients do to resolv.conf, so
  // allow all of /etc. Not for root, which could read the machine's secrets there.
  if (can_read_etc && geteuid() != 0) paths.emplace_back("/etc");
  for (const std::string_view list : {kLibraryDirectories, kResolverDirectories, kResolverFiles}) {
    for (const std::string_view path : split(list, ' ')) paths.emplace_back(path);
  }
  return paths;
}

void restrict_files(const Strings& readable) {
  using namespace landlock;
  const Ruleset rules(kAllWriteRights | kExecute | kReadFile | kReadDirectory | kConnectUnix);
  for (const std::string& path : readable) rules.allow(resolve_path(path).real_path, kReadFile);
  rules.enforce();
}

void enter_minimal_root(const Strings& readable) {
  const MinimalRootFs root;
  Strings mounted_paths;
  for (const std::string& path : readable) {
    for (const std::string& mount_point : {path, resolve_path(path).real_path}) {
      const Fd file(open(mount_point.c_str(), O_PATH | O_CLOEXEC));
      if (!file || std::ranges::any_of(mounted_paths, [&](const auto& directory) {
            return is_within(mount_point, directory);
          }))
        continue;
      root.bind_mount(file, mounted_paths.emplace_back(mount_point));
    }
  }
  root.enter();
}

void restrict_syscalls() {
  const SyscallAllowlist allowlist(kAllowedSyscalls);
  const auto allow_if = [&](int call, unsigned argument, uint64_t mask, uint64_t value) {
    allowlist.allow_if(call, {{argument, SCMP_CMP_MASKED_EQ, mask, value}});
  };
  allow_if(SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD);
  allow_if(SCMP_SYS(tgkill), 0, UINT32_MAX, getpid());
  for (const int command : {F_GETFL, F_SETFL, F_SETFD, F_SETPIPE_SZ})
    allow_if(SCMP_SYS(fcntl), 1, UINT32_MAX, command);
  for (const int request : {FIONREAD, FIONBIO}) allow_if(SCMP_SYS(ioctl), 1, UINT32_MAX, request);
  // AF_UNIX is not allowed: an NSS module that needs it reports itself unavailable, and libc tries the next
  // module.
  for (const int family : {AF_INET, AF_INET6}) allow_if(SCMP_SYS(socket), 0, UINT32_MAX, family);
  allowlist.allow_if(SCMP_SYS(socket), {{0, SCMP_CMP_EQ, AF_NETLINK}, {2, SCMP_CMP_EQ, NETLINK_ROUTE}});
  allowlist.enforce();
}

}  // namespace

void confine_process(bool can_read_etc) {
  set_no_new_privileges();
  const Strings readable = get_readable_paths(can_read_etc);
  landlock::get_abi_version() > 0 ? restrict_files(readable) : enter_minimal_root(readable);
  drop_capabilities();
  restrict_syscalls();
}

}  // namespace cordon::proxy
