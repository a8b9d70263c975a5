// Owns the parts of a confined proxy, and routes the messages of the supervisor and the broker to them.
#pragma once

#include "proxy/inbound/port_publisher.h"
#include "proxy/inbound/virtual_endpoints.h"
#include "proxy/interceptor.h"
#include "proxy/io/peer_channel.h"

namespace cordon::proxy {

ProxySetup read_setup(const AttachedFd& file);

// Must live until the process exits.
class ProxyServer {
 public:
  // `broker_socket` must be non-blocking. `interceptor` is null unless TLS is inspected.
  ProxyServer(const ProxySetup& setup, const proxy_control::ProxyEnd& supervisor, Fd broker_socket,
              Interceptor* interceptor, size_t max_connections);
  ProxyServer(const ProxyServer&) = delete;

  // Registers the channels with the event loop, and returns.
  void serve_channels();

 private:
  // These return false if no message could be read.
  bool receive_supervisor_message();
  bool receive_broker_message();

  void serve_listeners(proxy_control::Listen& sockets);
  void add_connection(proxy_broker::Connection& connection);
  void publish_port(proxy_control::PublishPort& message);
  void replace_rules(const proxy_control::ReplaceRules& message);
  Detached drain_and_exit();

  const proxy_control::ProxyEnd& supervisor_channel_;
  proxy_broker::ProxyEnd broker_channel_;
  SupervisorPeer supervisor_{supervisor_channel_};
  BrokerPeer broker_{broker_channel_};
  HostAuthorizer authorizer_;
  Dialer dialer_;
  ConnectionAcceptor acceptor_;
  SyntheticNames names_;
  VirtualEndpoints endpoints_{broker_, names_, acceptor_, dialer_};
  PortPublisher publisher_{broker_};
};

}  // namespace cordon::proxy
