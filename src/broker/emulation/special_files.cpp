#include "broker/emulation/special_files.h"

#include <linux/magic.h>
#include <linux/major.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "broker/emulation/mount_emulation.h"
#include "broker/transport/process_ancestry.h"
#include "policy/net/resolver_overrides.h"
#include "policy/remedies.h"
#include "tools/devices.h"

namespace cordon::broker {
namespace {

const dev_t kControllingTerminal = makedev(TTYAUX_MAJOR, 0);
const dev_t kTerminalMultiplexer = makedev(TTYAUX_MAJOR, 2);

bool is_on_procfs(const ResolvedPath& resolved) {
  if (major(resolved.get_status()->st_dev) != 0) return false;
  struct statfs filesystem_status{};
  check_syscall(fstatfs(resolved.dir_fd.get(), &filesystem_status), "statfs", resolved.path);
  return filesystem_status.f_type == PROC_SUPER_MAGIC;
}

// The rest of /proc, and a task's `net` directory, belong to the host.
bool is_per_task_path(std::string_view path) {
  return parse_proc_tid(path) != 0 && !path.contains("/net/") && get_basename(path) != "autogroup";
}

Fd open_pty_path_fd(unsigned pty_number) {
  return open_no_symlinks(AT_FDCWD, format_text("/dev/pts/{}", pty_number), O_PATH);
}

}  // namespace

std::optional<Reply> SpecialFiles::try_open(const Syscall& call, const ResolvedPath& resolved,
                                            uint64_t flags) {
  const mode_t type = resolved.get_status()->st_mode;
  if (S_ISCHR(type) || S_ISBLK(type)) return open_device(call, resolved, flags);
  const bool is_write = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0;
  // In another procfs mount, the path does not identify the task that owns the file.
  if (!is_within(resolved.path, "/proc")) {
    if (is_on_procfs(resolved)) return Errno(EACCES);
    return is_write ? std::nullopt : open_resolver_file(resolved, flags);
  }
  if (!is_write) return std::nullopt;
  RETURN_IF_ERROR(check_write(resolved));
  return reopen_file(resolved.open_path_fd(), flags);
}

ErrnoOr<void> SpecialFiles::check_write(const ResolvedPath& resolved) const {
  if (is_within(resolved.path, "/proc")) {
    if (!is_per_task_path(resolved.path)) return Errno(EROFS);
    return denials_.deny_if_set(checker_.find_read_denial(resolved.path));
  }
  const dev_t device = S_ISCHR(resolved.get_status()->st_mode) ? resolved.get_status()->st_rdev : 0;
  if (device == kControllingTerminal || device == kTerminalMultiplexer || terminals_.contains(device) ||
      is_granted_device(resolved))
    return {};
  return Errno(EACCES);
}

bool SpecialFiles::is_granted_device(const ResolvedPath& resolved) const {
  return resolved.is_from_writable_fd || resolved.path == launch_.terminal ||
         std::ranges::contains(kStandardDevices, resolved.path) ||
         std::ranges::any_of(launch_.devices, [&](const std::string& granted_path) {
           return is_within(resolved.path, granted_path);
         });
}

Reply SpecialFiles::open_device(const Syscall& call, const ResolvedPath& resolved, uint64_t flags) {
  const Fd file = get_or_throw(resolved.open_path_fd(), "open", resolved.path);
  struct stat status{};
  check_syscall(fstat(file.get(), &status), "stat", resolved.path);
  const dev_t device = S_ISCHR(status.st_mode) ? status.st_rdev : 0;
  if (device == kControllingTerminal) return open_controlling_terminal(call, flags);
  if (device == kTerminalMultiplexer) return open_new_terminal(file, flags);
  if (is_granted_device(resolved)) return reopen_file(file, flags);
  if (terminals_.contains(device)) return open_sandbox_terminal(device, flags);
  return denials_.deny(
      Access::read, resolved.path,
      make_built_in_denial(RuleId::host_device, "the host's devices are not accessible in the sandbox",
                           format_allow_remedy(Access::write, resolved.path, /*home=*/""), true));
}

Reply SpecialFiles::open_new_terminal(const Fd& multiplexer, uint64_t flags) {
  Reply master = reopen_file(multiplexer, flags);
  unsigned pty_number = 0;
  if (!master.file || ioctl(master.file.get(), TIOCGPTN, &pty_number) != 0) return master;
  // Only the kernel knows which devpts instance the multiplexer belongs to.
  Fd peer_fd(ioctl(master.file.get(), TIOCGPTPEER, O_PATH | O_CLOEXEC));
  if (peer_fd) terminals_[makedev(UNIX98_PTY_SLAVE_MAJOR, pty_number)] = std::move(peer_fd);
  return master;
}

Reply SpecialFiles::open_sandbox_terminal(dev_t device, uint64_t flags) const {
  const auto found = terminals_.find(device);
  return found == terminals_.end() ? Errno(ENXIO) : reopen_file(found->second, flags);
}

Reply SpecialFiles::open_controlling_terminal(const Syscall& call, uint64_t flags) const {
  const pid_t thread = call.caller->thread();
  const std::optional<ProcessStat> task = read_task_stat(thread);
  if (!task || task->terminal_device <= 0) return Errno(ENXIO);
  const dev_t device = task->terminal_device;
  // A task can leave the session that cordon was started in but never join it, so this second read also
  // validates the earlier read of `device`.
  if (const auto reread_task = read_task_stat(thread);
      !reread_task || reread_task->session != launch_.host_session_id)
    return open_sandbox_terminal(device, flags);
  const Fd terminal = major(device) == UNIX98_PTY_SLAVE_MAJOR
                          ? open_pty_path_fd(minor(device))
                          : open_no_symlinks(AT_FDCWD, launch_.terminal, O_PATH);
  return terminal ? reopen_file(terminal, flags) : Errno(ENXIO);
}

std::optional<Reply> SpecialFiles::open_resolver_file(const ResolvedPath& resolved, uint64_t flags) const {
  const std::string& requested_path = resolved.symlinks.empty() ? resolved.path : resolved.symlinks.front();
  if (!is_resolver_file(requested_path) || checker_.rules().read_rules().is_hidden(resolved.path))
    return std::nullopt;
  for (const auto& [path, content] : build_resolver_overrides(launch_.policy, DnsTransport::tcp)) {
    if (path == requested_path) return reopen_file(create_memory_file(content), flags);
  }
  return std::nullopt;
}

}  // namespace cordon::broker
