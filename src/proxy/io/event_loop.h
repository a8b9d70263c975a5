// The proxy's single event loop, with awaitables for fds, timers and events.
#pragma once

#include <chrono>
#include <coroutine>
#include <functional>
#include <memory>
#include <vector>

#include "base/fd.h"
#include "policy/events.h"
#include "proxy/io/task.h"

namespace cordon::proxy {

using Clock = std::chrono::steady_clock;

// Runs all coroutines on the calling thread until no work is pending.
void run_event_loop();

// Runs the blocking `function` on a new thread, then `on_complete` on the event loop's thread.
void run_blocking(std::function<void()> function, std::function<void()> on_complete);

// ID of the command that the running coroutine serves. Each awaiter restores the value when its coroutine
// resumes.
inline CommandId current_command = kUnknownCommand;

// Invokes a callback after a delay, unless the timer is first stopped, restarted or destroyed.
class Timer {
 public:
  Timer() = default;
  Timer(Timer&&) = default;
  Timer& operator=(Timer&&) = default;

  void start(Clock::duration delay, std::function<void()> callback);
  void stop() { state_.reset(); }
  bool is_running() const { return state_ != nullptr; }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// A one-shot event. Must outlive its waiters.
class Event {
 public:
  void set();
  bool is_set() const { return is_set_; }

  auto wait() {
    struct Awaiter {
      Event& event;
      CommandId command = current_command;
      bool await_ready() const { return event.is_set_; }
      void await_suspend(std::coroutine_handle<> waiter) { event.waiters_.push_back(waiter); }
      void await_resume() const { current_command = command; }
    };
    return Awaiter{*this};
  }

  // Waits at most `timeout`. Afterwards, `is_set` is false if the wait timed out.
  Task<> wait_for(Clock::duration timeout);

 private:
  bool is_set_ = false;
  std::vector<std::coroutine_handle<>> waiters_;
};

// An fd whose readiness coroutines can await.
class AsyncFd {
 public:
  explicit AsyncFd(Fd descriptor);
  AsyncFd(AsyncFd&&) noexcept;
  AsyncFd& operator=(AsyncFd&&) noexcept;
  ~AsyncFd();

  struct Awaiter {
    AsyncFd& async_fd;
    bool is_write_wait;
    CommandId command = current_command;
    bool await_ready() const { return async_fd.get_interrupt_errno() != 0; }
    void await_suspend(std::coroutine_handle<> waiter);
    void await_resume() const;
  };
  // Awaiting either result throws `Error` with the errno passed to `interrupt`, if interrupted.
  Awaiter wait_readable() { return {*this, false}; }
  Awaiter wait_writable() { return {*this, true}; }

  // Fails all current and future waits with `error`, until `clear_interrupt` is called.
  void interrupt(int error);
  void clear_interrupt();

  int fd() const { return fd_; }

 private:
  int get_interrupt_errno() const;

  struct State;
  std::unique_ptr<State> state_;
  int fd_;
};

}  // namespace cordon::proxy
