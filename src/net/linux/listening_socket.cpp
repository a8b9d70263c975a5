#include "net/listening_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <climits>

namespace cordon {

Fd open_listening_socket(int type, const Address& address, uint16_t port) {
  const SocketAddress socket_address = SocketAddress::from_address(address, port);
  Fd socket_fd(socket(socket_address.family(), type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int fd = socket_fd.get();
  if (!socket_fd) return {};
  if (type != SOCK_STREAM)
    return bind(fd, socket_address.get(), socket_address.size) == 0 ? std::move(socket_fd) : Fd();
  // Accepted connections inherit these options. Loopback has no congestion, and BBR would waste time on
  // pacing.
  constexpr std::string_view kCongestionControl = "reno";
  const int enabled = 1;
  const bool is_open = setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled) == 0 &&
                       setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, kCongestionControl.data(),
                                  kCongestionControl.size()) == 0 &&
                       setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled) == 0 &&
                       bind(fd, socket_address.get(), socket_address.size) == 0 && listen(fd, INT_MAX) == 0;
  return is_open ? std::move(socket_fd) : Fd();
}

bool should_relay_published_ports() {
  return true;
}

}  // namespace cordon
