// Connects the command's TCP sockets over the host's loopback interface.
#pragma once

#include <cstdint>
#include <mutex>

#include "broker/transport/errno_or.h"
#include "net/address.h"

namespace cordon::broker {

// Thread-safe.
class LoopbackConnector {
 public:
  // Returns the result of connect(2) for the calling thread, which may be EINPROGRESS. Leaves no handshake
  // pending: by the time of a SYN retransmission, a host process could have taken over the server's port.
  ErrnoOr<void> connect_synchronously(const Fd& socket, const SocketAddress& address);

  // A listening proxy port would be open to every user of the host. The proxy therefore has none, and is
  // passed `peer_socket` instead.
  struct Connection {
    ErrnoOr<void> connect_result;  // Success or EINPROGRESS.
    Fd peer_socket;
  };
  ErrnoOr<Connection> create_connection(const Fd& socket, int family);

 private:
  std::recursive_mutex mutex_;
  Fd listener_;
  uint16_t port_ = 0;
};

// Connects an IPv4 or IPv6 `socket` to the sandbox's IPv4 `address`.
ErrnoOr<void> connect_to_sandbox_address(int socket, int family, uint32_t address, uint16_t port);

inline bool has_connect_started(const ErrnoOr<void>& connect_result) {
  return connect_result || connect_result.error() == EINPROGRESS;
}

}  // namespace cordon::broker
