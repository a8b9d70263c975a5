#include "proxy/io/event_loop.h"

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "base/error.h"

namespace cordon::proxy {
namespace {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;

asio::io_context& get_io_context() {
  static asio::io_context io_context(1);
  return io_context;
}

}  // namespace

void run_event_loop() {
  get_io_context().restart();  // An io_context stops whenever it runs out of work.
  get_io_context().run();
}

void run_blocking(std::function<void()> function, std::function<void()> on_complete) {
  std::thread([call = std::move(function), done = std::move(on_complete),
               work = make_work_guard(get_io_context())]() mutable {
    call();
    asio::post(get_io_context(), std::move(done));
  }).detach();
}

struct Timer::State {
  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer{get_io_context()};
};

void Timer::start(Clock::duration delay, std::function<void()> callback) {
  state_ = std::make_shared<State>();
  state_->timer.expires_after(delay);
  // An expired Asio timer can no longer be cancelled, so the handler checks that the state still exists.
  state_->timer.async_wait([weak_state = std::weak_ptr(state_), call = std::move(callback)](auto) {
    if (!weak_state.expired()) call();
  });
}

void Event::set() {
  is_set_ = true;
  for (const std::coroutine_handle<> waiter : std::exchange(waiters_, {})) {
    asio::post(get_io_context(), [waiter] { waiter.resume(); });
  }
}

Task<> Event::wait_for(Clock::duration timeout) {
  struct Awaiter : std::suspend_always {
    Awaiter(Event& awaited, Clock::duration delay) : event(awaited), timeout(delay) {}
    void await_suspend(std::coroutine_handle<> waiter) {
      event.waiters_.push_back(waiter);
      timer.start(timeout, [&waiters = event.waiters_, waiter] {
        if (std::erase(waiters, waiter) != 0) waiter.resume();
      });
    }
    Event& event;
    Clock::duration timeout;
    Timer timer;
  };
  Awaiter awaiter(*this, timeout);
  const CommandId command = current_command;
  if (!is_set_) co_await awaiter;
  current_command = command;
}

struct AsyncFd::State {
  asio::posix::basic_stream_descriptor<Executor> descriptor{get_io_context()};
  int interrupt_errno = 0;
};

AsyncFd::AsyncFd(Fd descriptor) : state_(std::make_unique<State>()), fd_(descriptor.get()) {
  state_->descriptor.assign(fd_);
  descriptor.release();
}

AsyncFd::AsyncFd(AsyncFd&&) noexcept = default;
AsyncFd& AsyncFd::operator=(AsyncFd&&) noexcept = default;
AsyncFd::~AsyncFd() = default;

void AsyncFd::Awaiter::await_suspend(std::coroutine_handle<> waiter) {
  using Base = asio::posix::descriptor_base;
  async_fd.state_->descriptor.async_wait(is_write_wait ? Base::wait_write : Base::wait_read,
                                         [waiter](auto) { waiter.resume(); });
}

void AsyncFd::Awaiter::await_resume() const {
  current_command = command;
  if (const int error = async_fd.get_interrupt_errno()) throw Error(std::strerror(error), error);
}

void AsyncFd::interrupt(int error) {
  state_->interrupt_errno = error;
  state_->descriptor.cancel();
}

void AsyncFd::clear_interrupt() {
  state_->interrupt_errno = 0;
}

int AsyncFd::get_interrupt_errno() const {
  return state_->interrupt_errno;
}

}  // namespace cordon::proxy
