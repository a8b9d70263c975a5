// Handles socket syscalls when there is no network namespace, so that this code alone enforces network
// isolation. No bind or connect is left to the kernel, since another thread could change the address or the
// fd after the check.
#pragma once

#include <sys/un.h>

#include <cstddef>

#include "broker/emulation/network_emulation.h"
#include "broker/net/inet_syscalls.h"

namespace cordon::broker {

class HostNetworkSocketHandler {
 public:
  // `sandbox_tag` must be unique to the sandbox.
  HostNetworkSocketHandler(NetworkEmulation& network, InetSyscallHandler& inet_handler,
                           std::string sandbox_tag)
      : network_(network), inet_handler_(inet_handler), sandbox_tag_(std::move(sandbox_tag)) {}

  // These handlers take every address that is not a filesystem path.
  Reply handle_bind(const Syscall& call, SocketAddress address);
  Reply handle_connect(const Syscall& call, const SocketAddress& address);

  Reply handle_listen(const Syscall& call);
  Reply handle_getsockname(const Syscall& call);

  // The socket must already be allowed to reach `address`. `target_fd` stays open until the connect has
  // finished.
  Reply connect_unchecked(const Syscall& call, Fd socket, const SocketAddress& address, Fd target_fd = {});

 private:
  Reply connect_tcp(const Syscall& call, Fd socket, const SocketAddress& address);
  SocketAddress to_private_address(const SocketAddress& abstract_address) const;

  NetworkEmulation& network_;
  InetSyscallHandler& inet_handler_;
  std::string sandbox_tag_;
};

inline constexpr size_t kPathOffset = offsetof(sockaddr_un, sun_path);

// `name` must fit in sun_path.
SocketAddress make_unix_address(std::string_view name);

}  // namespace cordon::broker
