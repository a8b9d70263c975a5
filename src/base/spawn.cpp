#include "base/spawn.h"

#include <spawn.h>
#include <sys/resource.h>

#include <csignal>

#include "base/error.h"
#include "base/fd.h"
#include "base/system.h"

namespace cordon {

pid_t spawn_detached(const Strings& arguments, const Strings& environment, const std::vector<int>& fds) {
  // First duplicate `fds` above the target range, or one dup2 could overwrite the source of the next.
  const int fd_limit = kFirstPassedFd + static_cast<int>(fds.size());
  std::vector<Fd> copies;
  copies.reserve(fds.size());
  for (const int fd : fds)
    copies.emplace_back(check_syscall(fcntl(fd, F_DUPFD_CLOEXEC, fd_limit), "start", arguments.at(0)));

  posix_spawn_file_actions_t file_actions;
  posix_spawn_file_actions_init(&file_actions);
  for (int target_fd = 0; target_fd < kFirstPassedFd; ++target_fd)
    posix_spawn_file_actions_addopen(&file_actions, target_fd, "/dev/null", O_RDWR, 0);
  for (int number = kFirstPassedFd; const Fd& copy : copies)
    posix_spawn_file_actions_adddup2(&file_actions, copy.get(), number++);
  posix_spawn_file_actions_addchdir_np(&file_actions, "/");
  const short close_flags = restrict_inherited_fds(fd_limit, file_actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, static_cast<short>(close_flags | POSIX_SPAWN_SETSID |
                                                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));

  pid_t pid = 0;
  const int error = posix_spawn(&pid, arguments.at(0).c_str(), &file_actions, &attributes,
                                to_c_strings(arguments).data(), to_c_strings(environment).data());
  posix_spawn_file_actions_destroy(&file_actions);
  posix_spawnattr_destroy(&attributes);
  errno = error;
  if (error != 0) fail_errno("start", arguments.at(0));
  return pid;
}

Strings get_process_environment() {
  return from_c_strings(environ);
}

void raise_soft_limits() {
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_FSIZE}) {
    rlimit limit{};
    check_syscall(getrlimit(resource, &limit), "read a resource limit");
    limit.rlim_cur = limit.rlim_max;
    check_syscall(setrlimit(resource, &limit), "raise a resource limit");
  }
}

}  // namespace cordon
