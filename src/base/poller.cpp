#include "base/poller.h"

#include <unistd.h>

#include <utility>

#include "base/error.h"

namespace cordon {

void Poller::watch(int fd, short events, std::function<void(short)> handler) {
  poll_fds_.push_back({fd, events, 0});
  handlers_.push_back(std::move(handler));
}

void Poller::watch_readable(int fd, std::function<void()> handler) {
  watch(fd, POLLIN, [on_readable = std::move(handler)](short /*revents*/) { on_readable(); });
}

bool Poller::wait(int timeout_ms) {
  return check_syscall(TEMP_FAILURE_RETRY(poll(poll_fds_.data(), poll_fds_.size(), timeout_ms)), "poll") > 0;
}

void Poller::dispatch() {
  const auto poll_fds = std::exchange(poll_fds_, {});
  const auto handlers = std::exchange(handlers_, {});
  for (size_t index = 0; index < poll_fds.size(); ++index) {
    if (poll_fds[index].revents != 0) handlers[index](poll_fds[index].revents);
  }
}

bool Poller::wait_and_dispatch(int timeout_ms) {
  const bool is_ready = wait(timeout_ms);
  dispatch();
  return is_ready;
}

}  // namespace cordon
