// Access to the memory, fds and state of a thread that is blocked in a trapped syscall.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "broker/transport/errno_or.h"
#include "policy/events.h"

namespace cordon::broker {

// Returns a pidfd for `tid`. For a thread other than the thread group leader, this requires Linux 6.9.
ErrnoOr<Fd> open_pidfd(pid_t tid);

// A duplicate of a task's fd. If the host denies pidfd_getfd, `file` is only an O_PATH fd for the same file.
struct RemoteFd {
  Fd file;
  int flags = O_PATH;  // The status flags of the task's original fd.
};
ErrnoOr<RemoteFd> get_task_fd(pid_t tid, int fd_number);

class CallingThread {
 public:
  // ERESTARTSYS: before returning to user space the kernel runs the signal handler, then restarts the syscall
  // or returns EINTR.
  static constexpr int kRestartOrInterrupt = 512;

  // `zygote_pid` is the process that starts a session's commands, or 0 outside a session.
  CallingThread(pid_t thread, Fd proc_directory, pid_t zygote_pid);

  pid_t thread() const { return thread_; }
  pid_t process() const { return process_; }
  std::string get_name() const;        // The thread's comm, which it can set freely.
  std::string get_executable() const;  // Returns the path, or an empty string if it cannot be read.
  // Returns kUnknownCommand outside a session. The first call walks up the process tree, so it must happen
  // while the thread is alive.
  CommandId get_command() const;
  bool is_alive() const;
  bool has_name(std::string_view name) const;  // Compares `name` with the thread's comm.
  bool is_git() const { return has_name("git"); }
  int pidfd() const { return pidfd_.get(); }  // Readable once the thread has exited.

  ErrnoOr<void> read_memory(uint64_t address, void* destination, size_t size) const;
  // Fails with ENAMETOOLONG at `max_length` bytes or more.
  ErrnoOr<std::string> read_string(uint64_t address, size_t max_length) const;
  ErrnoOr<void> write_memory(uint64_t address, const void* source, size_t size) const;

  ErrnoOr<RemoteFd> get_remote_fd(int fd_number) const;
  ErrnoOr<Fd> duplicate_fd(int fd_number) const;  // See RemoteFd.
  // Like duplicate_fd, but never from another thread's fd table.
  ErrnoOr<Fd> duplicate_thread_socket(int fd_number) const;
  // Like duplicate_fd, but AT_FDCWD means the working directory.
  ErrnoOr<Fd> open_directory(int fd_number) const;
  ErrnoOr<Fd> open_root() const;

  struct State {
    mode_t umask;
    size_t fd_table_size;
  };
  State get_state() const;
  bool has_free_fd(const State& state) const;
  rlim_t get_limit(decltype(RLIMIT_NOFILE) resource) const;

  // Fails as a blocking syscall would if one of `signals` is pending and unblocked. Bit N-1 of `signals`
  // selects signal N.
  ErrnoOr<void> check_pending_signals(uint64_t signals) const;

  // Returns the path of the controlling terminal in the sandbox's mount tree, or an empty string if there is
  // none.
  std::string get_terminal_path() const;

 private:
  std::string read_status() const;

  pid_t thread_;
  pid_t process_;
  pid_t zygote_pid_;
  mutable CommandId command_ = kUnknownCommand;
  Fd proc_directory_;
  Fd status_fd_;
  Fd pidfd_;
};

// Caches recent threads, since constructing a CallingThread costs more than handling its syscall.
class CallingThreadCache {
 public:
  explicit CallingThreadCache(pid_t zygote_pid) : zygote_pid_(zygote_pid) {}

  // Returns null if `thread` has exited.
  std::shared_ptr<const CallingThread> find_thread(pid_t thread);

 private:
  pid_t zygote_pid_;
  std::unordered_map<pid_t, std::shared_ptr<const CallingThread>> cached_threads_;
  pid_t last_thread_ = 0;
  std::chrono::steady_clock::time_point last_time_;
};

}  // namespace cordon::broker
