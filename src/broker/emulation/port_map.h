// Emulates a private loopback interface when there is no network namespace. A sandboxed server is bound to an
// ephemeral host port, so it never takes a port that host clients know. The requested port exists only in
// this map, and sandboxed clients are connected only to mapped ports.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/fd.h"
#include "broker/emulation/brokered_sockets.h"
#include "net/address.h"

namespace cordon::broker {

// Thread-safe.
class PortMap {
 public:
  ErrnoOr<void> bind_socket(const Fd& socket, const SocketAddress& requested_address);
  // Uses the maximum backlog, since clients cannot wait for a free slot.
  ErrnoOr<void> listen_on_socket(const Fd& socket);

  // Records the address requested for `socket` when it is actually bound to a different address.
  void record_requested_address(const Fd& socket, const SocketAddress& requested_address);
  std::optional<SocketAddress> find_requested_address(ino_t socket_inode);

  // Call before a connect, after which `socket` is no longer a server.
  void remove_socket(const Fd& socket);

  // Removes `socket` and runs `connect` under one lock. For a deferred connect: in the meantime the socket
  // may have listened and released its port.
  template <typename Connect>
  auto remove_and_connect(const Fd& socket, const Connect& connect) {
    const std::lock_guard lock(mutex_);
    entries_.erase(get_socket_inode(socket));
    return connect();
  }

  // Returns the real port of the server that listens on `address` and `port`.
  std::optional<uint16_t> find_real_port(const Address& address, uint16_t port);

 private:
  struct Entry {
    SocketAddress requested_address;
    // Reports whether the socket is open and listening, without holding a reference to it.
    Fd epoll_fd;
    uint16_t real_port = 0;  // Nonzero once the socket listens.
    bool accepts_ipv4 = false;
    bool shares_port = false;

    bool accepts_address(const Address& address) const;
    bool is_open() const;
    bool is_listening() const;
  };
  static Entry make_entry(const Fd& socket, const SocketAddress& requested_address);
  bool is_address_in_use(const Entry& candidate, ino_t socket_inode) const;
  void add_entry(const Fd& socket, Entry entry);

  std::mutex mutex_;
  std::map<ino_t, Entry> entries_;
  size_t prune_threshold_ = 0;
};

SocketAddress get_local_address(const Fd& socket);

}  // namespace cordon::broker
