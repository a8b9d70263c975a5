// Forwards connections from a published port on the host's loopback to the same port in the sandbox. Only a
// socket created in the sandbox can reach that port, so the broker supplies the sockets.
#pragma once

#include <list>

#include "proxy/io/peer_channel.h"
#include "proxy/io/stream.h"

namespace cordon::proxy {

class PortPublisher {
 public:
  explicit PortPublisher(BrokerPeer& broker) : broker_(broker) {}

  Task<> serve_client(Stream& host_client, uint16_t port);

  // The parts of the reply to the oldest pending request.
  void add_socket(proxy_broker::SandboxSocket socket);
  void complete_request();

 private:
  struct SocketRequest {
    Event replied;
    std::vector<proxy_broker::SandboxSocket> sockets;
  };

  BrokerPeer& broker_;
  std::list<SocketRequest*> pending_requests_;
};

}  // namespace cordon::proxy
