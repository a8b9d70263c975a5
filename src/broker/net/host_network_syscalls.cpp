#include "broker/net/host_network_syscalls.h"

#include <netinet/in.h>
#include <sys/un.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "protocol/sandbox_addresses.h"

namespace cordon::broker {
namespace {

bool is_inet_family(int family) {
  return family == AF_INET || family == AF_INET6;
}

ErrnoOr<void> validate_inet_address(const SocketAddress& address, int family) {
  if (address.family() != family) return Errno(EAFNOSUPPORT);
  if (!is_complete_inet_address(address)) return Errno(EINVAL);
  return {};
}

bool is_abstract_address(const SocketAddress& address) {
  return address.family() == AF_UNIX && address.size > kPathOffset && address.size <= sizeof(sockaddr_un);
}

}  // namespace

SocketAddress make_unix_address(std::string_view name) {
  SocketAddress address{{AF_UNIX}, static_cast<socklen_t>(kPathOffset + name.size())};
  name.copy(reinterpret_cast<char*>(address.get()) + kPathOffset, sizeof sockaddr_un::sun_path);
  return address;
}

// Maps an abstract name to a per-sandbox name, so that a command can neither reach a host abstract socket nor
// bind a name that host clients use, such as a session's.
SocketAddress HostNetworkSocketHandler::to_private_address(const SocketAddress& abstract_address) const {
  const std::string_view name(reinterpret_cast<const char*>(abstract_address.get()), abstract_address.size);
  return make_unix_address(
      format_text("{}{}/{:016x}", '\0', sandbox_tag_, std::hash<std::string_view>()(name)));
}

Reply HostNetworkSocketHandler::handle_bind(const Syscall& call, SocketAddress address) {
  const ErrnoOr<Fd> found = network_.sockets.find_socket(call);
  if (!found) return Errno(found.error() == EISCONN ? EINVAL : found.error());
  const Fd& socket = *found;
  const ErrnoOr<int> family = get_socket_option(socket, SO_DOMAIN);
  if (!family) return Errno(ENOTSOCK);
  if (is_inet_family(*family)) {
    RETURN_IF_ERROR(validate_inet_address(address, *family));
    return network_.ports.bind_socket(socket, address);
  }
  if (family == AF_NETLINK) {
    if (::bind(socket.get(), address.get(), address.size) != 0) return Errno(errno);
    network_.sockets.release_socket(socket);
    return Reply::success();
  }
  if (family != AF_UNIX) return Errno(EACCES);
  if (address.family() == AF_UNIX && address.size == kPathOffset)
    address = make_unix_address(format_text("{}{:05x}", '\0', get_socket_inode(socket)));  // Autobind.
  if (!is_abstract_address(address)) return Errno(EINVAL);
  const SocketAddress real_address = to_private_address(address);
  if (::bind(socket.get(), real_address.get(), real_address.size) != 0) return Errno(errno);
  network_.ports.record_requested_address(socket, address);
  return Reply::success();
}

Reply HostNetworkSocketHandler::handle_listen(const Syscall& call) {
  const ErrnoOr<Fd> socket = network_.sockets.find_socket(call);
  if (has_errno(socket, EISCONN)) return Reply::success();  // Already listening.
  RETURN_IF_ERROR(socket);
  const int family = get_socket_option(*socket, SO_DOMAIN).value_or(AF_UNSPEC);
  // Not left to the kernel: a TCP socket that another thread swapped in at this fd number would get a new
  // port, while the port map still returned its old port.
  RETURN_IF_ERROR(is_inet_family(family) ? network_.ports.listen_on_socket(*socket)
                                         : to_errno_or(::listen(socket->get(), call.get_int_argument(1))));
  network_.sockets.release_socket(*socket);
  return Reply::success();
}

Reply HostNetworkSocketHandler::handle_getsockname(const Syscall& call) {
  const ErrnoOr<Fd> socket = call.caller->duplicate_fd(call.get_int_argument(0));
  const std::optional<SocketAddress> name =
      socket ? network_.ports.find_requested_address(get_socket_inode(*socket)) : std::nullopt;
  int buffer_size = 0;
  if (!name || !call.caller->read_memory(call.arguments[2], &buffer_size, sizeof buffer_size) ||
      buffer_size < 0)
    return Reply::proceed();
  RETURN_IF_ERROR(
      call.caller->write_memory(call.arguments[1], name->get(), std::min<size_t>(buffer_size, name->size)));
  return call.caller->write_memory(call.arguments[2], &name->size, sizeof name->size);
}

Reply HostNetworkSocketHandler::connect_unchecked(const Syscall& call, Fd socket,
                                                  const SocketAddress& address, Fd target_fd) {
  const bool may_block = (fcntl(socket.get(), F_GETFL) & O_NONBLOCK) == 0;
  const auto fds = std::make_shared<std::pair<Fd, Fd>>(std::move(socket), std::move(target_fd));
  const auto operation = [this, fds, address]() -> Reply {
    const Fd owned_socket = std::move(fds->first);  // The caller's close must drop the last reference.
    const ErrnoOr<void> result = to_errno_or(::connect(owned_socket.get(), address.get(), address.size));
    if (has_connect_started(result)) network_.sockets.release_socket(owned_socket);
    return result;
  };
  return may_block ? call.run_async(operation) : operation();
}

Reply HostNetworkSocketHandler::connect_tcp(const Syscall& call, Fd socket, const SocketAddress& address) {
  const int family = address.family();
  // The kernel reports the result of an earlier connect regardless of the address, and nothing listens on
  // port 0.
  if (!is_unconnected_tcp(socket)) {
    const Address loopback = family == AF_INET ? Address::loopback_v4() : Address::loopback_v6();
    return connect_unchecked(call, std::move(socket), SocketAddress::from_address(loopback, 0));
  }
  if (!inet_handler_.is_sandbox_endpoint(address))
    return inet_handler_.proxy_client().request_connection(call, std::move(socket), address);
  Address host = address.address();
  if (host.is_unspecified()) host = host.is_v4() ? Address::loopback_v4() : Address::loopback_v6();
  const uint16_t port = address.port();
  if (const auto real_port = network_.ports.find_real_port(host, port)) {
    const ErrnoOr<void> result = network_.connector.connect_synchronously(
        socket, SocketAddress::from_address(host, *real_port, family));
    if (has_connect_started(result)) network_.sockets.release_socket(socket);
    return result;
  }
  if (host != Address::loopback_v4() || (port != network::kProxyPort && port != network::kDnsPort))
    return Errno(ECONNREFUSED);
  return inet_handler_.proxy_client().pass_connection(socket, family, port, 0, call.caller->get_command());
}

Reply HostNetworkSocketHandler::handle_connect(const Syscall& call, const SocketAddress& address) {
  ErrnoOr<Fd> found = network_.sockets.find_socket(call);
  RETURN_IF_ERROR(found);
  Fd socket = std::move(*found);
  const int family = get_socket_option(socket, SO_DOMAIN).value_or(AF_UNSPEC);
  if (family == AF_UNSPEC) return Errno(ENOTSOCK);
  if (family == AF_NETLINK) return to_errno_or(::connect(socket.get(), address.get(), address.size));
  if (family == AF_UNIX) {
    return is_abstract_address(address)
               ? connect_unchecked(call, std::move(socket), to_private_address(address))
               : Errno(EINVAL);
  }
  if (!is_inet_family(family)) return Errno(EACCES);
  if (address.family() == AF_UNSPEC) return to_errno_or(::connect(socket.get(), address.get(), address.size));
  if (get_socket_option(socket, SO_TYPE) != SOCK_STREAM) {
    // The datagram socket cannot send. Programs connect such a socket to discover their local address and
    // which address family has a route.
    if (!is_complete_inet_address(address)) return Errno(EINVAL);
    if (!address.address().is_v4() && !address.address().is_loopback()) return Errno(ENETUNREACH);
    const Address loopback = address.address().is_v4() ? Address::loopback_v4() : Address::loopback_v6();
    const SocketAddress null_endpoint = SocketAddress::from_address(loopback, 0, family);
    return to_errno_or(::connect(socket.get(), null_endpoint.get(), null_endpoint.size));
  }
  RETURN_IF_ERROR(validate_inet_address(address, family));
  if (get_socket_option(socket, SO_ACCEPTCONN) == 1) return Errno(EISCONN);
  network_.ports.remove_socket(socket);
  return connect_tcp(call, std::move(socket), address);
}

}  // namespace cordon::broker
