#include "supervisor/proxy_sockets.h"

#include <sys/ioctl.h>

#include <chrono>

#include "protocol/proxy_broker.h"

namespace cordon {
namespace {

bool has_unread_bytes(int socket) {
  int count = 0;
  return ioctl(socket, FIONREAD, &count) == 0 && count > 0;
}

}  // namespace

ProxySockets::ProxySockets(std::vector<Fd> listeners, Fd broker_channel,
                           std::vector<PublishedPort> published_ports)
    : listeners_(std::move(listeners)),
      broker_channel_(std::move(broker_channel)),
      published_ports_(std::move(published_ports)) {}

void ProxySockets::watch(Poller& poller, const std::function<void()>& on_use) {
  for (const Fd& listener : listeners_) poller.watch_readable(listener.get(), on_use);
  for (const PublishedPort& published : published_ports_)
    poller.watch_readable(published.listener.get(), on_use);
  if (!broker_channel_) return;
  poller.watch(broker_channel_.get(), POLLIN, [this, on_use](short revents) {
    // After the broker has exited, its messages matter only without listeners: they then carry connections
    // whose data must still be forwarded.
    if ((revents & POLLHUP) == 0 || (listeners_.empty() && has_unread_bytes(broker_channel_.get())))
      return on_use();
    broker_channel_.reset();
  });
}

void ProxySockets::send_to_proxy(const proxy_control::SupervisorEnd& channel, const Fd& setup_file) {
  // Without a broker, the proxy receives a channel whose other end is closed.
  if (!broker_channel_) broker_channel_ = proxy_broker::ProxyEnd::make_pair().first.release();
  channel.send(proxy_control::Start{attach_fd(setup_file), attach_fd(broker_channel_)});
  if (!listeners_.empty())
    channel.send(proxy_control::Listen{attach_fd(listeners_.at(0)), attach_fd(listeners_.at(1)),
                                       attach_fd(listeners_.at(2))});
  for (const auto& [port, listener] : published_ports_)
    channel.send(proxy_control::PublishPort{port, attach_fd(listener)});
}

void ProxySockets::abort_broker_requests() {
  if (!broker_channel_) return;
  fcntl(broker_channel_.get(), F_SETFL, O_NONBLOCK);
  Channel unread(broker_channel_.duplicate());
  while (unread.receive()) continue;
  // Read after the loop, so that it is later than the start of every connect whose `Dial` was discarded.
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  // A broker that missed this message would wait forever, whereas it fails its connects on EOF.
  if (!proxy_broker::ProxyEnd(unread.release()).send(proxy_broker::ProxyExited{now.count()}))
    broker_channel_.reset();
}

void ProxySockets::close() {
  listeners_.clear();
  broker_channel_.reset();
  published_ports_.clear();
}

}  // namespace cordon
