#include "broker/emulation/brokered_sockets.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"

namespace cordon::broker {
namespace {

constexpr int kLoopbackIndex = 1;
// The broker is not notified when an unused socket is closed, so the oldest entries are evicted at this
// limit.
constexpr size_t kMaxRetainedSockets = 4096;

ErrnoOr<void> check_socket_arguments(int family, int type, int protocol) {
  if (family == AF_UNIX) {
    if (type != SOCK_STREAM && type != SOCK_SEQPACKET) return Errno(EACCES);
  } else if (family == AF_NETLINK) {
    // NETLINK_ROUTE only describes the host's interfaces. Other netlink protocols can reach processes.
    if (protocol != NETLINK_ROUTE) return Errno(EPROTONOSUPPORT);
  } else {
    if (family != AF_INET && family != AF_INET6) return Errno(EAFNOSUPPORT);
    if (type != SOCK_STREAM && type != SOCK_DGRAM) return Errno(EPERM);
    if (protocol != 0 && protocol != (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP))
      return Errno(EPROTONOSUPPORT);
  }
  return {};
}

template <typename Value>
void set_socket_option(const Fd& socket, int name, const Value& value) {
  check_syscall(setsockopt(socket.get(), SOL_SOCKET, name, &value, sizeof value),
                "set an option to confine a socket");
}

// sendmsg passes its destination in memory, where seccomp cannot check it. Datagram sockets therefore cannot
// send or receive, and are useful only for querying interfaces and addresses.
void disable_datagram_io(const Fd& socket) {
  if (shutdown(socket.get(), SHUT_WR) != 0 && errno != ENOTCONN) fail_errno("shut down a datagram socket");
  sock_filter drop_all BPF_STMT(BPF_RET | BPF_K, 0);
  set_socket_option(socket, SO_ATTACH_FILTER, sock_fprog{1, &drop_all});
  set_socket_option(socket, SO_LOCK_FILTER, 1);
}

}  // namespace

ino_t get_socket_inode(const Fd& socket) {
  struct stat status{};
  check_syscall(fstat(socket.get(), &status), "stat a socket");
  return status.st_ino;
}

ErrnoOr<int> get_tcp_state(const Fd& socket) {
  uint8_t state = 0;  // The first member of tcp_info.
  socklen_t size = sizeof state;
  if (getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &state, &size) != 0) return Errno(errno);
  return state;
}

ErrnoOr<int> get_socket_option(const Fd& socket, int name, int level) {
  int value = 0;
  socklen_t size = sizeof value;
  if (getsockopt(socket.get(), level, name, &value, &size) != 0) return Errno(errno);
  return value;
}

BrokeredSockets::BrokeredSockets()
    : must_retain_(syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno != EBADF),
      max_retained_count_(std::min<size_t>(kMaxRetainedSockets, sysconf(_SC_OPEN_MAX) / 2)) {}

Reply BrokeredSockets::create_socket(const Syscall& call) {
  const int family = call.get_int_argument(0);
  const int type = call.get_int_argument(1) & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
  RETURN_IF_ERROR(check_socket_arguments(family, type, call.get_int_argument(2)));
  const bool is_inet = family == AF_INET || family == AF_INET6;
  if (!is_inet && !must_retain_) return Reply::proceed();  // All the arguments are in registers.
  Fd new_socket(socket(family, call.get_int_argument(1), call.get_int_argument(2)));
  if (!new_socket) return Errno(errno);
  // Only CAP_NET_RAW can undo SO_BINDTOIFINDEX, so the socket is unreachable from the network whichever
  // address it listens on.
  if (is_inet) set_socket_option(new_socket, SO_BINDTOIFINDEX, kLoopbackIndex);
  if (is_inet && type == SOCK_DGRAM) disable_datagram_io(new_socket);
  if (must_retain_) retain_socket(new_socket);
  return Reply::from_file(std::move(new_socket), call.arguments[1]);
}

void BrokeredSockets::retain_socket(const Fd& socket) {
  const std::lock_guard lock(mutex_);
  if (retained_sockets_.size() >= max_retained_count_)
    retained_sockets_.erase(std::ranges::min_element(retained_sockets_, {},
                                                     [](const auto& entry) { return entry.second.serial; }));
  retained_sockets_[get_socket_inode(socket)] = {socket.duplicate(), ++last_serial_};
}

ErrnoOr<Fd> BrokeredSockets::find_socket(const Syscall& call) {
  ErrnoOr<Fd> file = call.caller->duplicate_fd(call.get_int_argument(0));
  if (!file || !must_retain_) return file;
  struct stat status{};
  check_syscall(fstat(file->get(), &status), "stat a socket");
  const std::lock_guard lock(mutex_);
  const auto found = retained_sockets_.find(status.st_ino);
  if (S_ISSOCK(status.st_mode) && found != retained_sockets_.end())
    return to_errno_or(found->second.socket.duplicate());
  return Errno(S_ISSOCK(status.st_mode) ? EISCONN : ENOTSOCK);
}

void BrokeredSockets::release_socket(const Fd& socket) {
  struct stat status{};
  if (!must_retain_ || fstat(socket.get(), &status) != 0) return;
  const std::lock_guard lock(mutex_);
  retained_sockets_.erase(status.st_ino);
}

}  // namespace cordon::broker
