// Without a network namespace, the broker creates the command's sockets, so that each is confined from the
// start, and performs every bind and connect on its own fd for the socket.
#pragma once

#include <sys/socket.h>

#include <map>
#include <mutex>

#include "broker/transport/syscall.h"

namespace cordon::broker {

// Thread-safe.
class BrokeredSockets {
 public:
  BrokeredSockets();

  Reply create_socket(const Syscall& call);

  // Returns the socket in the first argument of `call`. Fails with EISCONN if the socket was released.
  ErrnoOr<Fd> find_socket(const Syscall& call);

  // If the host denies pidfd_getfd, as Docker does, the broker retains an fd for each socket until it is
  // connected or listening. This closes that fd, since the caller's close must then drop the last reference.
  void release_socket(const Fd& socket);

 private:
  struct RetainedSocket {
    Fd socket;
    uint64_t serial;
  };
  void retain_socket(const Fd& socket);

  bool must_retain_;
  size_t max_retained_count_;
  std::mutex mutex_;
  std::map<ino_t, RetainedSocket> retained_sockets_;
  uint64_t last_serial_ = 0;
};

ino_t get_socket_inode(const Fd& socket);

ErrnoOr<int> get_tcp_state(const Fd& socket);
ErrnoOr<int> get_socket_option(const Fd& socket, int name, int level = SOL_SOCKET);

}  // namespace cordon::broker
