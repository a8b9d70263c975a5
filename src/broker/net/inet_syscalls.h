// Connects the command's IP sockets to remote hosts.
#pragma once

#include <optional>

#include "broker/net/proxy_client.h"
#include "policy/policy.h"

namespace cordon::broker {

class InetSyscallHandler {
 public:
  // Starts a thread if a port is published.
  InetSyscallHandler(const Policy& policy, Fd proxy_channel, NetworkEmulation* network);

  // Returns nullopt if the socket can be connected to `address` unchanged. Use only if a network namespace
  // enforces isolation, so that racing this check gains nothing.
  std::optional<Reply> handle_connect(const Syscall& call, const SocketAddress& address);

  bool is_sandbox_endpoint(const SocketAddress& address) const;
  ProxyClient& proxy_client() { return proxy_client_; }

 private:
  const HostRules& rules_;
  ProxyClient proxy_client_;
};

bool is_complete_inet_address(const SocketAddress& address);

// Programs call connect again to get the result of the first call, which the kernel reports regardless of the
// address.
bool is_unconnected_tcp(const Fd& socket);

}  // namespace cordon::broker
