// Handles bind and connect. Unix sockets created in the sandbox are allowed; host sockets require a setting.
#pragma once

#include <sys/socket.h>

#include <map>

#include "broker/fs/file_syscalls.h"
#include "broker/net/host_network_syscalls.h"

namespace cordon::broker {

class SocketSyscallHandler {
 public:
  SocketSyscallHandler(const SyscallContext& context, const ChannelToSupervisor& supervisor,
                       Fd proxy_channel);

  Reply handle_syscall(const Syscall& call);

  // Returns true if the policy allows a connection to the existing socket file `resolved`.
  bool can_connect(const ResolvedPath& resolved) const;

 private:
  Reply create_socket(const Syscall& call) const;
  Reply bind_to_path(const Syscall& call, const Fd& socket, const SocketAddress& address);
  Reply handle_connect(const Syscall& call, const SocketAddress& address);
  Reply connect_by_path(const Syscall& call, const std::string& path);
  void record_sandbox_socket(const ResolvedPath& resolved);

  const SyscallContext& context_;
  const ChannelToSupervisor& supervisor_;
  std::unique_ptr<NetworkEmulation> network_;  // Set only without namespaces, like `host_network_handler_`.
  InetSyscallHandler inet_handler_;
  std::optional<HostNetworkSocketHandler> host_network_handler_;
  // Each socket file is held open, so that no host socket can reuse its inode number.
  std::map<std::pair<dev_t, ino_t>, Fd> sandbox_sockets_;
  size_t prune_threshold_ = 0;
};

}  // namespace cordon::broker
