// The proxy's end of a channel to the supervisor or the broker.
#pragma once

#include <functional>

#include "base/error.h"
#include "protocol/proxy_broker.h"
#include "protocol/proxy_control.h"
#include "proxy/io/event_loop.h"

namespace cordon::proxy {

template <typename Outgoing, typename Incoming>
class PeerChannel {
 public:
  explicit PeerChannel(const TypedChannel<Outgoing, Incoming>& channel)
      : channel_(channel), async_fd_(Fd(dup(channel.fd()))) {}

  // Calls `receive_message` whenever the channel is readable, until it returns false.
  Detached run_receive_loop(std::function<bool()> receive_message) {
    for (bool is_open = true; is_open;) {
      co_await async_fd_.wait_readable();
      if (channel_.is_ready()) is_open = receive_message();
    }
  }

  // On a non-blocking channel, waits asynchronously for buffer space, so two senders cannot deadlock.
  Detached send(Outgoing message) {
    while (!channel_.send(message) && errno == EAGAIN) co_await async_fd_.wait_writable();
  }

 private:
  const TypedChannel<Outgoing, Incoming>& channel_;
  AsyncFd async_fd_;
};

using BrokerPeer = PeerChannel<proxy_broker::ToBroker, proxy_broker::ToProxy>;
using SupervisorPeer = PeerChannel<proxy_control::ToSupervisor, proxy_control::ToProxy>;

// Blocks for a message of the startup sequence. Throws unless it is an `Expected`.
template <typename Expected>
Expected receive_expected(const proxy_control::ProxyEnd& supervisor) {
  std::optional<proxy_control::ToProxy> message = supervisor.receive();
  if (!message || !std::holds_alternative<Expected>(*message))
    fail("this program is an internal helper of cordon and cannot be run directly");
  return std::get<Expected>(std::move(*message));
}

}  // namespace cordon::proxy
