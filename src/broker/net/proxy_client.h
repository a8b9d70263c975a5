// The broker's end of the channel to the proxy, and the connect syscalls that are waiting for the proxy's
// response.
#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "broker/emulation/network_emulation.h"
#include "broker/transport/syscall.h"
#include "net/address.h"
#include "protocol/proxy_broker.h"

namespace cordon::broker {

// Must live until the broker process exits.
class ProxyClient {
 public:
  // `network` is null if the sandbox has its own network namespace.
  ProxyClient(Fd channel, NetworkEmulation* network) : channel_(std::move(channel)), network_(network) {}

  // Without a network namespace: connects `socket` to the proxy, as if the proxy listened on `port` in the
  // sandbox. Returns the result of connect(2) for the calling thread.
  ErrnoOr<void> pass_connection(const Fd& socket, int family, uint16_t port, uint32_t virtual_endpoint,
                                CommandId command);

  // Asks the proxy to connect to `address`, which may prompt the user. Then connects `socket` and replies to
  // `call`.
  Reply request_connection(const Syscall& call, Fd socket, const SocketAddress& address);

  // Starts the thread that receives the proxy's messages, unless it is already running.
  void start_thread();

 private:
  struct PendingConnect {
    Syscall call;
    Fd socket;
    int family;
    bool is_blocking;
    std::chrono::steady_clock::time_point start_time;
  };

  void run_receive_loop();
  bool receive_message();
  void complete_connect(const proxy_broker::DialResult& result);
  void fail_connects_before(std::chrono::steady_clock::time_point time);
  void interrupt_slow_connects();
  void send_sockets(uint16_t published_port) const;
  static void send_reply(PendingConnect& pending, ErrnoOr<void> result);

  proxy_broker::BrokerEnd channel_;
  NetworkEmulation* network_;
  bool is_started_ = false;
  std::mutex mutex_;
  std::map<uint64_t, PendingConnect> pending_connects_;  // Keyed by Syscall::id.
  bool is_closed_ = false;
};

}  // namespace cordon::broker
