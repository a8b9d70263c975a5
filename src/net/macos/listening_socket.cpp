#include "net/listening_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/system.h"

namespace cordon {

Fd open_listening_socket(int type, const Address& address, uint16_t port) {
  const SocketAddress socket_address = SocketAddress::from_address(address, port);
  Fd socket_fd = create_cloexec_socket(socket_address.family(), type, Blocking::no);
  const int enabled = 1;
  const bool is_open = socket_fd && bind(socket_fd.get(), socket_address.get(), socket_address.size) == 0 &&
                       (type != SOCK_STREAM || (setsockopt(socket_fd.get(), IPPROTO_TCP, TCP_NODELAY,
                                                           &enabled, sizeof enabled) == 0 &&
                                                listen(socket_fd.get(), SOMAXCONN) == 0));
  return is_open ? std::move(socket_fd) : Fd();
}

bool should_relay_published_ports() {
  return false;
}

}  // namespace cordon
