#include "base/system.h"

#include <dirent.h>
#include <libproc.h>
#include <pwd.h>
#include <sys/event.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/macos/user_temp.h"
#include "base/paths.h"
#include "base/pipe.h"
#include "base/spawn.h"

namespace cordon {
namespace {

// An accepted socket inherits the listener's blocking mode, so always set the mode.
Fd configure_socket(Fd socket, Blocking blocking) {
  const bool is_ready = socket && fcntl(socket.get(), F_SETFD, FD_CLOEXEC) == 0 &&
                        fcntl(socket.get(), F_SETFL, blocking == Blocking::no ? O_NONBLOCK : 0) == 0;
  return is_ready ? std::move(socket) : Fd();
}

}  // namespace

Fd create_cloexec_socket(int family, int type, Blocking blocking) {
  return configure_socket(Fd(socket(family, type, 0)), blocking);
}

Fd accept_socket(int listener, Blocking blocking) {
  return configure_socket(Fd(accept(listener, nullptr, nullptr)), blocking);
}

Fd open_exit_watcher(pid_t child) {
  Fd queue(kqueue());
  const struct kevent exit_event{static_cast<uintptr_t>(child), EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, nullptr};
  if (!queue || kevent(queue.get(), &exit_event, 1, nullptr, 0, nullptr) == 0) return queue;
  // kqueue cannot watch a child that has already exited. A pipe without a writer is also readable.
  return errno == ESRCH ? std::move(Pipe().reader) : Fd();
}

short restrict_inherited_fds(int fd_limit, posix_spawn_file_actions_t& file_actions) {
  for (int fd = 0; fd < fd_limit; ++fd) posix_spawn_file_actions_addinherit_np(&file_actions, fd);
  return POSIX_SPAWN_CLOEXEC_DEFAULT;
}

// poll does not work on /dev/tty, but works on the underlying terminal device.
Fd open_controlling_terminal(int flags) {
  for (const int stream : {STDERR_FILENO, STDIN_FILENO, STDOUT_FILENO}) {
    std::array<char, PATH_MAX> name{};
    if (tcgetpgrp(stream) >= 0 && ttyname_r(stream, name.data(), name.size()) == 0)
      return Fd(open(name.data(), flags | O_CLOEXEC | O_NOCTTY));
  }
  return Fd(open("/dev/tty", flags | O_CLOEXEC));
}

// On macOS, realpath returns each component as it is stored on disk.
void canonicalize_path_case(std::string& path) {
  std::array<char, PATH_MAX> canonical_path{};
  std::string existing_prefix = path;
  while (existing_prefix.size() > 1 && realpath(existing_prefix.c_str(), canonical_path.data()) == nullptr)
    existing_prefix.resize(get_parent_directory(existing_prefix).size());
  if (existing_prefix.size() <= 1) return;
  // Firmlinks also expose the data volume's directories under "/", and the kernel reports those shorter
  // paths.
  constexpr std::string_view kDataVolume = "/System/Volumes/Data";
  const char* name = canonical_path.data();
  struct stat data_volume_status{};
  struct stat firmlink_status{};
  if (is_below(name, kDataVolume) && stat(name, &data_volume_status) == 0 &&
      stat(name + kDataVolume.size(), &firmlink_status) == 0 &&
      is_same_file(data_volume_status, firmlink_status)) {
    name += kDataVolume.size();
  }
  path.replace(0, existing_prefix.size(), name);
}

std::string find_executable_path() {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  if (proc_pidpath(getpid(), path.data(), path.size()) <= 0)
    fail_errno("locate the cordon executable with proc_pidpath");
  return path.data();
}

// The umask can be read only by changing it. At worst, a file that another thread creates meanwhile gets too
// strict a mode.
std::string read_umask() {
  const mode_t mask = umask(077);
  umask(mask);
  return format_text("{:o}", mask);
}

std::optional<std::string> get_account_home() {
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(getuid(), &account, buffer.data(), buffer.size(), &found);
  return found != nullptr && account.pw_dir[0] == '/' ? std::optional<std::string>(account.pw_dir)
                                                      : std::nullopt;
}

const char* get_managed_settings_directory() {
  return "/Library/Application Support/ClaudeCode";
}

std::string get_user_temp_directory() {
  std::array<char, PATH_MAX> path{};
  if (confstr(_CS_DARWIN_USER_TEMP_DIR, path.data(), path.size()) == 0)
    fail_errno("find the user's temporary directory");
  return resolve_path(path.data()).real_path;
}

// The file briefly has a name, so create it in the directory that no command can open.
Fd create_memory_file(std::string_view bytes) {
  std::string path = get_private_directory() + "/file-XXXXXX";
  Fd file(check_syscall(mkostemp(path.data(), O_CLOEXEC), "create", path));
  if (unlink(path.c_str()) != 0 || !write_all(file.get(), bytes) || lseek(file.get(), 0, SEEK_SET) != 0)
    fail_errno("write", path);
  return file;
}

Fd open_no_symlinks(int dir_fd, const std::string& path, uint64_t flags, mode_t mode) {
  return Fd(openat(dir_fd, path.c_str(), (static_cast<int>(flags) & ~O_NOFOLLOW) | O_CLOEXEC | O_NOFOLLOW_ANY,
                   mode));
}

bool visit_directory_entries(const Fd& directory,
                             const std::function<void(const char*, unsigned char)>& visit) {
  Fd duplicate = directory.duplicate();
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(fdopendir(duplicate.get()), closedir);
  if (!stream) return false;
  std::ignore = duplicate.release();
  for (;;) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) return errno == 0;
    visit(entry->d_name, entry->d_type);
  }
}

void close_fds_except(std::vector<int> kept_fds) {
  const int size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, nullptr, 0);
  std::vector<proc_fdinfo> open_fds(std::max(size, 0) / sizeof(proc_fdinfo));
  const int filled = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, open_fds.data(), size);
  if (filled <= 0) _exit(kSandboxErrorStatus);
  open_fds.resize(filled / sizeof(proc_fdinfo));
  for (const proc_fdinfo& fd_info : open_fds) {
    if (fd_info.proc_fd > STDERR_FILENO && !std::ranges::contains(kept_fds, fd_info.proc_fd))
      close(fd_info.proc_fd);
  }
}

}  // namespace cordon
