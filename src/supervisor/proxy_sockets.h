// The sockets that the proxy will serve. The supervisor holds them for the sandbox's lifetime, so that a
// proxy need start, or restart, only when one is used.
#pragma once

#include <functional>
#include <vector>

#include "base/poller.h"
#include "protocol/proxy_control.h"
#include "supervisor/published_ports.h"

namespace cordon {

class ProxySockets {
 public:
  // `listeners` is empty, or has the sockets of `proxy_control::Listen` in order. `broker_channel` is invalid
  // on a platform without a broker.
  ProxySockets(std::vector<Fd> listeners, Fd broker_channel, std::vector<PublishedPort> published_ports);

  // Registers the sockets. `on_use` may be called once for each socket that is ready.
  void watch(Poller& poller, const std::function<void()>& on_use);

  // Sends `Start` with `setup_file`, then the sockets.
  void send_to_proxy(const proxy_control::SupervisorEnd& channel, const Fd& setup_file);

  // Call after the proxy has died. Discards the broker's unread messages, and makes the broker fail the
  // connects that wait for a reply.
  void abort_broker_requests();

  // Connections to the sockets are then refused, unless the proxy holds them.
  void close();

 private:
  std::vector<Fd> listeners_;
  Fd broker_channel_;
  std::vector<PublishedPort> published_ports_;
};

}  // namespace cordon
