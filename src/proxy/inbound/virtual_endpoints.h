// Serves clients that are not proxy-aware. The broker reports each connect syscall; the proxy dials the
// target and replies with a virtual endpoint, the synthetic address at which the caller's socket is joined to
// that connection.
#pragma once

#include <list>
#include <memory>
#include <unordered_map>

#include "proxy/dns/synthetic_addresses.h"
#include "proxy/inbound/connection_acceptor.h"
#include "proxy/io/peer_channel.h"
#include "proxy/upstream/dialer.h"

namespace cordon::proxy {

class VirtualEndpoints {
 public:
  VirtualEndpoints(BrokerPeer& broker, const SyntheticNames& names, ConnectionAcceptor& acceptor,
                   Dialer& dialer)
      : broker_(broker), names_(names), acceptor_(acceptor), dialer_(dialer) {}

  void handle_dial_request(const proxy_broker::Dial& request);

  // Serves a connection to the transparent listener.
  Task<> serve_client(Stream& client);
  Task<> serve_client(Stream& client, uint32_t address);  // `address` is that of the virtual endpoint.

  // Returns the host that `address` denotes inside the sandbox. Throws ProxyError for an unassigned synthetic
  // address.
  Host find_host_for_address(const Address& address) const;

 private:
  struct PendingDial {
    CommandId command = kUnknownCommand;
    Event authorized;  // Also set on failure.
    Event ended;
    std::optional<Upstream> upstream;
    int error = 0;
    Timer claim_timer;
  };

  // Connections to the same target are interchangeable, so each client claims the oldest pending dial.
  struct Endpoint {
    Target target;
    bool was_reachable = false;  // The last dial of `target` succeeded.
    std::list<std::shared_ptr<PendingDial>> pending_dials;
  };

  Detached reply_to_dial(proxy_broker::Dial request);
  Task<uint32_t> prepare_endpoint(Target target, bool is_blocking);
  Detached dial(Target target, std::shared_ptr<PendingDial> pending_dial);
  Endpoint* find_endpoint(const Target& target);
  uint32_t assign_endpoint(const Target& target);

  BrokerPeer& broker_;
  const SyntheticNames& names_;
  ConnectionAcceptor& acceptor_;
  Dialer& dialer_;
  std::unordered_map<uint32_t, Endpoint> endpoints_;  // Keyed by IPv4 address.
  std::unordered_map<std::string, uint32_t> addresses_;
  size_t allocation_count_ = 0;
  size_t reserved_count_ = 0;  // Dials that are in progress or not yet claimed by a client.
};

}  // namespace cordon::proxy
