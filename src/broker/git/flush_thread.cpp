#include "broker/git/flush_thread.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <thread>

#include "base/error.h"

namespace cordon::broker {

void FlushThread::start() {
  if (wakeup_fd_) return;
  wakeup_fd_ = Fd(check_syscall(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an eventfd"));
  auto [local_end, remote_end] = FlushChannel::Peer::make_pair();
  std::thread([this, channel = std::move(local_end)] { run_loop(channel); }).detach();
  init_.send(message::FlushChannelOpened{attach_fd(remote_end.fd())});
}

void FlushThread::wake_up() const {
  eventfd_write(wakeup_fd_.get(), 1);
}

void FlushThread::run_loop(const FlushChannel::Peer& init) const {
  for (int timeout_ms = 0;;) {
    std::array<pollfd, 2> poll_fds{{{init.fd(), POLLIN, 0}, {wakeup_fd_.get(), POLLIN, 0}}};
    const auto& [request_poll, wakeup_poll] = poll_fds;
    poll(poll_fds.data(), poll_fds.size(), timeout_ms);
    eventfd_t count = 0;
    eventfd_read(wakeup_poll.fd, &count);
    const std::lock_guard lock(broker_mutex_);
    callbacks_.finish_due_work();
    if (request_poll.revents != 0) {
      const std::optional<message::FlushRequest> request = init.receive();
      if (!request) return;
      callbacks_.flush_ended_commands(request->running);
      init.send(message::FlushReply{});
    }
    timeout_ms = callbacks_.get_timeout_ms();
  }
}

}  // namespace cordon::broker
