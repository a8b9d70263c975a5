#include "proxy/inbound/port_publisher.h"

#include "proxy/io/connect.h"
#include "proxy/proxy_error.h"
#include "proxy/relay/relay.h"

namespace cordon::proxy {
namespace {

// Tries each of `candidates`, because a server listening on "localhost" may use IPv4 or IPv6.
Task<Stream> connect_to_sandbox_port(std::vector<proxy_broker::SandboxSocket> candidates) {
  for (proxy_broker::SandboxSocket& candidate : candidates) {
    Fd socket = candidate.socket.take();
    SocketAddress local_address;
    getsockname(socket.get(), local_address.get(), &local_address.size);
    const Address loopback =
        local_address.family() == AF_INET ? Address::loopback_v4() : Address::loopback_v6();
    try {
      co_return co_await connect_socket(std::move(socket),
                                        SocketAddress::from_address(loopback, candidate.port));
    } catch (const Error&) {
      continue;
    }
  }
  throw ProxyError("no process in the sandbox listens on the published port", ECONNREFUSED);
}

}  // namespace

Task<> PortPublisher::serve_client(Stream& host_client, uint16_t port) {
  SocketRequest request;
  pending_requests_.push_back(&request);
  broker_.send(proxy_broker::RequestSockets{port});
  co_await request.replied.wait();
  Stream server = co_await connect_to_sandbox_port(std::move(request.sockets));
  co_await run_tunnel(server, host_client, nullptr);
}

void PortPublisher::add_socket(proxy_broker::SandboxSocket socket) {
  if (!pending_requests_.empty()) pending_requests_.front()->sockets.push_back(std::move(socket));
}

void PortPublisher::complete_request() {
  if (pending_requests_.empty()) return;
  pending_requests_.front()->replied.set();
  pending_requests_.pop_front();
}

}  // namespace cordon::proxy
