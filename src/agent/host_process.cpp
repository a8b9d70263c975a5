#include "agent/host_process.h"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "base/apparmor.h"
#include "base/error.h"
#include "base/exit_status.h"
#include "base/files.h"
#include "base/system.h"

namespace cordon {

HostProcess::HostProcess(const HostLaunch& launch, const ShellWrapper& line, const std::string& directory,
                         int output_fd)
    : has_process_group_(output_fd >= 0) {
  // A sandboxed process may have replaced a path component with a symlink since the decision.
  const Fd dir_fd = open_no_symlinks(AT_FDCWD, directory, O_PATH | O_DIRECTORY);
  if (!dir_fd) fail_errno("enter", directory);

  posix_spawn_file_actions_t file_actions;
  posix_spawn_file_actions_init(&file_actions);
  posix_spawn_file_actions_addfchdir_np(&file_actions, dir_fd.get());
  posix_spawn_file_actions_adddup2(&file_actions, line.input_fd(), STDIN_FILENO);
  if (has_process_group_) {
    posix_spawn_file_actions_adddup2(&file_actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&file_actions, output_fd, STDERR_FILENO);
  }
  const short close_flags = restrict_inherited_fds(STDERR_FILENO + 1, file_actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           static_cast<short>(close_flags | (has_process_group_ ? POSIX_SPAWN_SETSID : 0)));
  const Strings arguments = make_bash_arguments(line.script());
  int error = 0;
  // Uses a separate thread, because the request to change the AppArmor profile at exec would also apply to a
  // session server that the calling thread starts later.
  std::thread([&] {
    leave_apparmor_profile_on_exec();
    error = posix_spawnp(&pid_, launch.bash.c_str(), &file_actions, &attributes,
                         to_c_strings(arguments).data(), to_c_strings(launch.environment).data());
  }).join();
  posix_spawn_file_actions_destroy(&file_actions);
  posix_spawnattr_destroy(&attributes);
  errno = error;
  if (error != 0) fail_errno("run", launch.bash);

  exit_fd_ = open_exit_watcher(pid_);
  if (exit_fd_) return;
  stop();
  wait();
  fail("cannot monitor the command's process for exit, so it was killed");
}

HostProcess::~HostProcess() {
  stop();
  if (pid_ != 0) wait();
}

int HostProcess::wait() {
  int status = 0;
  const pid_t pid = std::exchange(pid_, 0);
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) return kSandboxErrorStatus;
  return to_exit_status(status);
}

void HostProcess::stop() const {
  if (pid_ != 0) kill(has_process_group_ ? -pid_ : pid_, SIGKILL);
}

}  // namespace cordon
