// Waits for several fds with poll(2), and calls a handler for each one that is ready.
#pragma once

#include <poll.h>

#include <functional>
#include <vector>

namespace cordon {

// An event loop registers its fds anew before each `wait`.
class Poller {
 public:
  static constexpr int kNoTimeout = -1;

  // `handler` receives poll's revents. A negative `fd` is never ready.
  void watch(int fd, short events, std::function<void(short)> handler);
  // `handler` is also called on hangup and on error.
  void watch_readable(int fd, std::function<void()> handler);

  // Blocks until an fd is ready, and returns false if `timeout_ms` passes first. Restarts after a signal
  // handler.
  bool wait(int timeout_ms = kNoTimeout);
  // Calls the handlers of the fds that `wait` found ready, in order of registration, and clears all
  // registrations. A handler must not destroy an object that a later handler uses.
  void dispatch();
  bool wait_and_dispatch(int timeout_ms = kNoTimeout);

 private:
  std::vector<pollfd> poll_fds_;
  std::vector<std::function<void(short)>> handlers_;
};

}  // namespace cordon
