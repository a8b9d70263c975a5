#include "base/system.h"

#include <dirent.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/error.h"
#include "base/files.h"
#include "base/linux/procfs.h"
#include "base/spawn.h"

namespace cordon {
namespace {

int get_socket_flags(Blocking blocking) {
  return SOCK_CLOEXEC | (blocking == Blocking::no ? SOCK_NONBLOCK : 0);
}

}  // namespace

Fd create_cloexec_socket(int family, int type, Blocking blocking) {
  return Fd(socket(family, type | get_socket_flags(blocking), 0));
}

Fd accept_socket(int listener, Blocking blocking) {
  return Fd(accept4(listener, nullptr, nullptr, get_socket_flags(blocking)));
}

Fd open_exit_watcher(pid_t child) {
  return Fd(syscall(SYS_pidfd_open, child, 0));
}

short restrict_inherited_fds(int fd_limit, posix_spawn_file_actions_t& file_actions) {
  posix_spawn_file_actions_addclosefrom_np(&file_actions, fd_limit);
  return 0;
}

Fd open_controlling_terminal(int flags) {
  return Fd(open("/dev/tty", flags | O_CLOEXEC));
}

// fdopendir would add three syscalls and a large allocation to each of the listings of a launch.
bool visit_directory_entries(const Fd& directory,
                             const std::function<void(const char*, unsigned char)>& visit) {
  alignas(dirent64) std::array<char, 8192> buffer;
  for (;;) {
    const ssize_t size = getdents64(directory.get(), buffer.data(), buffer.size());
    // ENOENT: the directory has been removed.
    if (size <= 0) return size == 0 || errno == ENOENT;
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[offset]);
      visit(&buffer[offset + offsetof(dirent64, d_name)], entry->d_type);
      offset += entry->d_reclen;
    }
  }
}

void canonicalize_path_case(std::string& /*path*/) {}

std::string find_executable_path() {
  auto path = read_symlink("/proc/self/exe");
  if (!path) fail_errno("locate the cordon executable through /proc/self/exe");
  return std::move(*path);
}

const char* get_managed_settings_directory() {
  return "/etc/claude-code";
}

Fd create_memory_file(std::string_view bytes) {
  Fd file(check_syscall(memfd_create("cordon", MFD_CLOEXEC), "create a memfd"));
  if (!write_all(file.get(), bytes) || lseek(file.get(), 0, SEEK_SET) != 0) fail_errno("write to a memfd");
  return file;
}

Fd open_no_symlinks(int dir_fd, const std::string& path, uint64_t flags, mode_t mode) {
  const open_how how{flags | O_CLOEXEC, mode, RESOLVE_NO_SYMLINKS};
  return Fd(syscall(SYS_openat2, dir_fd, path.c_str(), &how, sizeof how));
}

void close_fds_except(std::vector<int> kept_fds) {
  kept_fds.push_back(INT_MAX);
  std::ranges::sort(kept_fds);
  for (int from = STDERR_FILENO + 1; const int fd : kept_fds) {
    if (fd > from && close_range(from, fd - 1, 0) != 0) _exit(kSandboxErrorStatus);
    if (fd >= from && fd < INT_MAX) from = fd + 1;
  }
}

std::optional<std::string> get_account_home() {
  // getpwuid would load shared libraries into this static executable.
  const std::string accounts = read_file("/etc/passwd").value_or("");
  for (const std::string_view line : split(accounts, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 6 || parse_number(fields[2]) != getuid()) continue;
    if (const auto home = fields[fields.size() - 2]; home.starts_with('/')) return std::string(home);
  }
  return std::nullopt;
}

// umask(2) can read the mask only by changing it, which affects every thread.
std::string read_umask() {
  const std::string status = read_file("/proc/thread-self/status").value_or("");
  const std::string_view mask = find_status_field(status, "Umask");
  if (mask.empty()) fail("cannot read the umask: /proc/thread-self/status is missing or has no Umask line");
  return std::string(mask);
}

}  // namespace cordon
