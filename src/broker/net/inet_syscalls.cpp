#include "broker/net/inet_syscalls.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "protocol/sandbox_addresses.h"

namespace cordon::broker {
namespace {

constexpr uint16_t kDiscardPort = 9;
constexpr socklen_t kMinIpv6AddressSize = offsetof(sockaddr_in6, sin6_scope_id);

bool is_sandbox_address(const Address& address) {
  return address.is_loopback() || address.is_unspecified() ||
         address == Address::from_v4(network::kSandboxAddress);
}

// Binds the calling thread's socket to a source address that encodes its command ID for the proxy. If that
// fails, as for an already bound socket, the proxy's denials are not attributed to a command.
void bind_command_source_address(const Syscall& call, const SocketAddress& destination) {
  const CommandId command = destination.address().is_v4() ? call.caller->get_command() : kUnknownCommand;
  if (command == kUnknownCommand) return;
  const ErrnoOr<Fd> socket = call.caller->duplicate_fd(call.get_int_argument(0));
  if (!socket) return;
  const int enabled = 1;  // Defers port selection to connect, where a port can be shared among destinations.
  setsockopt(socket->get(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &enabled, sizeof enabled);
  const SocketAddress source = SocketAddress::from_address(
      Address::from_v4(network::kCommandNetwork | command), 0, destination.family());
  std::ignore = bind(socket->get(), source.get(), source.size);
}

}  // namespace

bool is_complete_inet_address(const SocketAddress& address) {
  return (address.family() == AF_INET && address.size >= sizeof(sockaddr_in)) ||
         (address.family() == AF_INET6 && address.size >= kMinIpv6AddressSize);
}

bool is_unconnected_tcp(const Fd& socket) {
  return get_tcp_state(socket) == TCP_CLOSE;
}

InetSyscallHandler::InetSyscallHandler(const Policy& policy, Fd proxy_channel, NetworkEmulation* network)
    : rules_(policy.hosts), proxy_client_(std::move(proxy_channel), network) {
  if (!policy.config().network.list_published_ports().empty()) proxy_client_.start_thread();
}

bool InetSyscallHandler::is_sandbox_endpoint(const SocketAddress& address) const {
  const Address host = address.address();
  const bool is_localhost = host == Address::loopback_v4() || host == Address::loopback_v6();
  if (is_localhost && rules_.is_local_port(address.port())) return false;
  // If the host replaces resolv.conf, its mask mount is dropped, and the file may then specify a server such
  // as 127.0.0.53.
  return is_sandbox_address(host) && (is_localhost || address.port() != network::kDnsPort);
}

std::optional<Reply> InetSyscallHandler::handle_connect(const Syscall& call, const SocketAddress& address) {
  if (!is_complete_inet_address(address)) return std::nullopt;
  if (address.port() == network::kDnsPort || address.port() == network::kProxyPort)
    bind_command_source_address(call, address);
  if (is_sandbox_endpoint(address)) return std::nullopt;
  ErrnoOr<Fd> socket = call.caller->duplicate_fd(call.get_int_argument(0));
  RETURN_IF_ERROR(socket);
  const int family = get_socket_option(*socket, SO_DOMAIN).value_or(AF_UNSPEC);
  if (family == address.family() && is_unconnected_tcp(*socket))
    return proxy_client_.request_connection(call, std::move(*socket), address);

  const Address host = address.address();
  if ((family != AF_INET && family != AF_INET6) || get_socket_option(*socket, SO_TYPE) != SOCK_DGRAM ||
      !host.is_v4()) {
    return std::nullopt;
  }
  if (address.port() == network::kDnsPort)
    return connect_to_sandbox_address(socket->get(), family, INADDR_LOOPBACK, network::kDnsPort);
  if (is_sandbox_address(host)) return std::nullopt;
  // No datagram leaves the sandbox, but programs connect a UDP socket to an arbitrary external address to
  // discover their local address.
  return connect_to_sandbox_address(socket->get(), family, network::kSandboxAddress, kDiscardPort);
}

}  // namespace cordon::broker
