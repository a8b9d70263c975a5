#include "broker/transport/calling_thread.h"

#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <array>
#include <cstring>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/procfs.h"
#include "broker/transport/process_ancestry.h"

namespace cordon::broker {
namespace {

constexpr size_t kMaxCachedThreads = 64;
constexpr unsigned kPidfdThreadFlag = O_EXCL;  // PIDFD_THREAD

// The status of an exiting thread lacks some lines, such as Umask.
unsigned long parse_status_field(std::string_view status, std::string_view name, int base = 10) {
  const auto number = parse_number(find_status_field(status, name), base);
  if (!number)
    throw Error(format_text("the calling thread has exited: procfs has no {} line for it", name), ESRCH);
  return *number;
}

bool is_pidfd_getfd_unavailable(const ErrnoOr<Fd>& result) {
  return has_errno(result, EPERM) || has_errno(result, ENOSYS);
}

ErrnoOr<Fd> open_proc_fd_path(int proc_directory, int fd_number) {
  Fd file(openat(proc_directory, format_text("fd/{}", fd_number).c_str(), O_PATH | O_CLOEXEC));
  if (!file) return Errno(errno == ENOENT ? EBADF : errno);
  return file;
}

ErrnoOr<RemoteFd> fetch_remote_fd(const Fd& pidfd, int proc_directory, int fd_number) {
  if (auto file = to_errno_or(Fd(syscall(SYS_pidfd_getfd, pidfd.get(), fd_number, 0)));
      !is_pidfd_getfd_unavailable(file)) {
    RETURN_IF_ERROR(file);
    const int flags = fcntl(file->get(), F_GETFL);
    return RemoteFd{std::move(*file), flags};
  }
  ErrnoOr<Fd> file = open_proc_fd_path(proc_directory, fd_number);
  RETURN_IF_ERROR(file);
  // Another thread may replace the file at `fd_number`, so the flags are used only if fdinfo describes the
  // same file as `file`.
  const std::string fdinfo = read_file(format_text("fdinfo/{}", fd_number), proc_directory).value_or("");
  struct statx status{};
  check_syscall(statx(file->get(), "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status),
                "stat a file descriptor of the calling thread");
  const bool is_same = parse_status_field(fdinfo, "ino") == status.stx_ino &&
                       parse_status_field(fdinfo, "mnt_id") == status.stx_mnt_id;
  const auto flags = static_cast<int>(parse_status_field(fdinfo, "flags", 8));
  return RemoteFd{std::move(*file), is_same ? flags : flags & O_PATH};
}

}  // namespace

ErrnoOr<RemoteFd> get_task_fd(pid_t tid, int fd_number) {
  const ErrnoOr<Fd> pidfd = open_pidfd(tid);
  const Fd directory(open(format_text("/proc/{}", tid).c_str(), O_PATH | O_CLOEXEC));
  if (!directory) return Errno(errno);
  RETURN_IF_ERROR(pidfd);
  return fetch_remote_fd(*pidfd, directory.get(), fd_number);
}

ErrnoOr<Fd> open_pidfd(pid_t tid) {
  if (Fd thread_pidfd(syscall(SYS_pidfd_open, tid, kPidfdThreadFlag)); thread_pidfd) return thread_pidfd;
  return to_errno_or(Fd(syscall(SYS_pidfd_open, tid, 0)));
}

CallingThread::CallingThread(pid_t thread, Fd proc_directory, pid_t zygote_pid)
    : thread_(thread),
      zygote_pid_(zygote_pid),
      proc_directory_(std::move(proc_directory)),
      status_fd_(openat(proc_directory_.get(), "status", O_RDONLY | O_CLOEXEC)),
      pidfd_(open_pidfd(thread).value_or(Fd())) {
  process_ = static_cast<pid_t>(parse_status_field(read_status(), "Tgid"));
  if (!pidfd_) pidfd_ = get_or_throw(open_pidfd(process_), "open a pidfd for the calling thread");
}

bool CallingThread::has_name(std::string_view name) const {
  return read_status().starts_with(std::string("Name:\t").append(name) + '\n');
}

std::string CallingThread::get_executable() const {
  return read_symlink("exe", proc_directory_.get()).value_or("");
}

CommandId CallingThread::get_command() const {
  if (zygote_pid_ != 0 && command_ == kUnknownCommand) {
    const pid_t subreaper = find_child_on_ancestry_path(zygote_pid_, process_);
    command_ = subreaper != 0 ? subreaper : kExitedCommand;
  }
  return command_;
}

bool CallingThread::is_alive() const {
  return syscall(SYS_pidfd_send_signal, proc_directory_.get(), 0, nullptr, 0) == 0;
}

std::string CallingThread::read_status() const {
  std::array<char, 8192> text;
  return {text.data(), static_cast<size_t>(check_syscall(pread(status_fd_.get(), text.data(), text.size(), 0),
                                                         "read the calling thread's /proc status"))};
}

std::string CallingThread::get_name() const {
  return std::string(find_status_field(read_status(), "Name"));
}

ErrnoOr<void> CallingThread::read_memory(uint64_t address, void* destination, size_t size) const {
  const iovec local{destination, size};
  const iovec remote{reinterpret_cast<void*>(address), size};
  const ssize_t count = process_vm_readv(thread_, &local, 1, &remote, 1, 0);
  if (count != static_cast<ssize_t>(size)) return Errno(count < 0 ? errno : EFAULT);
  return {};
}

ErrnoOr<void> CallingThread::write_memory(uint64_t address, const void* source, size_t size) const {
  const iovec local{const_cast<void*>(source), size};
  const iovec remote{reinterpret_cast<void*>(address), size};
  if (process_vm_writev(thread_, &local, 1, &remote, 1, 0) != static_cast<ssize_t>(size))
    return Errno(EFAULT);
  return {};
}

ErrnoOr<std::string> CallingThread::read_string(uint64_t address, size_t max_length) const {
  // A chunk never crosses a page boundary, since the next page may be unmapped.
  constexpr size_t kChunkSize = 512;
  std::array<char, kChunkSize> chunk;
  std::string text;
  while (text.size() < max_length) {
    const size_t size = kChunkSize - (address + text.size()) % kChunkSize;
    RETURN_IF_ERROR(read_memory(address + text.size(), chunk.data(), size));
    const size_t length = strnlen(chunk.data(), size);
    text.append(chunk.data(), length);
    if (length < size) break;
  }
  if (text.size() >= max_length) return Errno(ENAMETOOLONG);
  return text;
}

ErrnoOr<Fd> CallingThread::duplicate_fd(int fd_number) const {
  ErrnoOr<Fd> file = to_errno_or(Fd(syscall(SYS_pidfd_getfd, pidfd_.get(), fd_number, 0)));
  if (is_pidfd_getfd_unavailable(file)) return open_proc_fd_path(proc_directory_.get(), fd_number);
  return file;
}

// Before Linux 6.9 the pidfd refers to the thread group leader, which may have a different fd table.
ErrnoOr<Fd> CallingThread::duplicate_thread_socket(int fd_number) const {
  ErrnoOr<Fd> socket = duplicate_fd(fd_number);
  RETURN_IF_ERROR(socket);
  // /proc/PID/fd is inaccessible if the process is non-dumpable.
  const ErrnoOr<Fd> thread_fd = open_proc_fd_path(proc_directory_.get(), fd_number);
  if (thread_fd && !is_same_file(*socket, *thread_fd)) return Errno(EBADF);
  return socket;
}

ErrnoOr<RemoteFd> CallingThread::get_remote_fd(int fd_number) const {
  return fetch_remote_fd(pidfd_, proc_directory_.get(), fd_number);
}

ErrnoOr<Fd> CallingThread::open_directory(int fd_number) const {
  if (fd_number != AT_FDCWD) return duplicate_fd(fd_number);
  return to_errno_or(Fd(openat(proc_directory_.get(), "cwd", O_PATH | O_CLOEXEC)));
}

ErrnoOr<Fd> CallingThread::open_root() const {
  return to_errno_or(Fd(openat(proc_directory_.get(), "root", O_PATH | O_CLOEXEC)));
}

CallingThread::State CallingThread::get_state() const {
  const std::string text = read_status();
  return {static_cast<mode_t>(parse_status_field(text, "Umask", 8)), parse_status_field(text, "FDSize")};
}

rlim_t CallingThread::get_limit(decltype(RLIMIT_NOFILE) resource) const {
  rlimit limits{};
  check_syscall(prlimit(thread_, resource, nullptr, &limits), "read the calling thread's resource limit");
  return limits.rlim_cur;
}

bool CallingThread::has_free_fd(const State& state) const {
  const rlim_t max_fd_count = get_limit(RLIMIT_NOFILE);
  if (state.fd_table_size < max_fd_count) return true;
  for (rlim_t fd_number = max_fd_count; fd_number-- > 0;) {
    if (!duplicate_fd(static_cast<int>(fd_number))) return true;
  }
  return false;
}

ErrnoOr<void> CallingThread::check_pending_signals(uint64_t signals) const {
  const std::string text = read_status();
  const unsigned long unblocked_signals = signals & ~parse_status_field(text, "SigBlk", 16);
  if ((parse_status_field(text, "SigPnd", 16) & unblocked_signals) != 0) return Errno(kRestartOrInterrupt);
  if ((parse_status_field(text, "ShdPnd", 16) & unblocked_signals) == 0) return {};
  // Another thread may consume a process-directed signal, and ERESTARTSYS would then leak to this thread as
  // an errno.
  return Errno(parse_status_field(text, "Threads") == 1 ? kRestartOrInterrupt : EINTR);
}

std::string CallingThread::get_terminal_path() const {
  const std::optional<ProcessStat> task = read_process_stat(proc_directory_.get(), "stat");
  if (!task || task->terminal_device <= 0) return "";
  const bool is_host_session = task->session == 0;  // The session leader has no PID in this namespace.
  return is_host_session ? "/dev/console" : format_text("/dev/pts/{}", minor(task->terminal_device));
}

std::shared_ptr<const CallingThread> CallingThreadCache::find_thread(pid_t thread) {
  // A TID is not reused within so short an interval.
  const auto now = std::chrono::steady_clock::now();
  const bool is_same =
      std::exchange(last_thread_, thread) == thread && now - last_time_ < std::chrono::milliseconds(1);
  last_time_ = now;
  if (const auto cached = cached_threads_.find(thread);
      cached != cached_threads_.end() && (is_same || cached->second->is_alive())) {
    return cached->second;
  }
  if (cached_threads_.size() >= kMaxCachedThreads) cached_threads_.clear();
  Fd directory(open(format_text("/proc/{}", thread).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) return nullptr;
  return cached_threads_[thread] =
             std::make_shared<const CallingThread>(thread, std::move(directory), zygote_pid_);
}

}  // namespace cordon::broker
