// A trapped syscall and the broker's reply to it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>

#include "broker/transport/calling_thread.h"
#include "seccomp/syscall_table.h"

namespace cordon::broker {

struct Reply {
  enum class Kind {
    result,
    // The kernel rereads the arguments, so its own checks must enforce the whole policy for this syscall.
    proceed,
    deferred,  // Another thread sends the reply.
  };
  Kind kind = Kind::result;
  ErrnoOr<long> result;
  Fd file;  // If set, it is injected into the calling thread, and its number there is the result.
  bool closes_on_exec = false;
  int preferred_fd = -1;  // The fd number for `file`, if RLIMIT_NOFILE allows.

  Reply(Errno error) : result(error) {}
  Reply(ErrnoOr<void> outcome) : result(outcome.transform([] { return 0L; })) {}

  static Reply success(long value = 0) { return {Kind::result, value}; }
  // Of `flags`, only O_CLOEXEC is used, which equals SOCK_CLOEXEC.
  static Reply from_file(Fd file, uint64_t flags);
  static Reply proceed() { return {Kind::proceed, 0}; }
  static Reply deferred() { return {Kind::deferred, 0}; }

 private:
  Reply(Kind initial_kind, long value) : kind(initial_kind), result(value) {}
};

// Reopens `file` for a calling thread, with the `flags` of its open syscall.
Reply reopen_file(const Fd& file, uint64_t flags);
// Overload that replies with the errno of `file`, if it has one.
Reply reopen_file(const ErrnoOr<Fd>& file, uint64_t flags);

class SyscallInterceptor;

// Copyable. Any thread may send the reply.
struct Syscall {
  SyscallInterceptor* interceptor;
  uint64_t id;
  Operation operation;
  std::array<uint64_t, 7> arguments;  // In the order that trapped_calls.h defines.
  bool is_32_bit;
  std::shared_ptr<const CallingThread> caller;

  int get_int_argument(size_t index) const { return static_cast<int>(arguments.at(index)); }

  bool is_waiting() const;
  // Like CallingThread::check_pending_signals, and fails with EINTR if the thread is no longer waiting.
  ErrnoOr<void> check_interruption(uint64_t signals = UINT64_MAX) const;
  void send_reply(Reply reply) const;

  // Duplicates `file` into the calling thread at `fd_number`, replacing any existing fd, or at a free number
  // if `fd_number` is -1. Returns the fd number.
  ErrnoOr<int> inject_fd(const Fd& file, int fd_number, bool closes_on_exec) const;

  // Runs `callback`, which may block, on a worker thread and replies with its result. `callback` is
  // interrupted when the calling thread gets a signal or exits, and must then fail with EINTR.
  Reply run_async(std::function<Reply()> callback) const;
};

// Call once, before the first run_async.
void init_interrupt_signal();

}  // namespace cordon::broker
