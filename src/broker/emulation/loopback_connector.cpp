#include "broker/emulation/loopback_connector.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/time.h>

#include <csignal>
#include <tuple>

#include "base/error.h"
#include "broker/emulation/brokered_sockets.h"
#include "broker/emulation/port_map.h"
#include "net/listening_socket.h"

namespace cordon::broker {
namespace {

constexpr int kConnectTimeoutMilliseconds = 800;  // The kernel first retransmits a SYN after one second.

// Interrupts a blocking syscall of the current thread with SIGALRM. O_NONBLOCK or a socket timeout would not
// suffice, since the sandboxed process could clear either.
class ScopedAlarm {
 public:
  ScopedAlarm() {
    struct sigaction action{};
    action.sa_handler = [](int) {};
    check_syscall(sigaction(SIGALRM, &action, nullptr), "install the SIGALRM handler");
    sigaddset(&signal_set_, SIGALRM);
    // The timer repeats, in case the first signal arrives before the syscall starts.
    constexpr timeval kInitialDelay{0, kConnectTimeoutMilliseconds * 1000L}, kRepeatInterval{0, 10'000};
    const itimerval timer{kRepeatInterval, kInitialDelay};
    check_syscall(setitimer(ITIMER_REAL, &timer, nullptr), "set the connect timer");
    pthread_sigmask(SIG_UNBLOCK, &signal_set_, nullptr);
  }
  ScopedAlarm(const ScopedAlarm&) = delete;
  ~ScopedAlarm() {
    const itimerval disabled_timer{};
    setitimer(ITIMER_REAL, &disabled_timer, nullptr);
    pthread_sigmask(SIG_BLOCK, &signal_set_, nullptr);
  }

 private:
  sigset_t signal_set_{};
};

SocketAddress prepare_ipv4_destination(int socket, int family, uint32_t address, uint16_t port) {
  const int disabled = 0;
  if (family == AF_INET6) setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &disabled, sizeof disabled);
  return SocketAddress::from_address(Address::from_v4(address), port, family);
}

}  // namespace

// The proxy listens only on IPv4, which every kernel supports.
ErrnoOr<void> connect_to_sandbox_address(int socket, int family, uint32_t address, uint16_t port) {
  const SocketAddress destination = prepare_ipv4_destination(socket, family, address, port);
  return to_errno_or(connect(socket, destination.get(), destination.size));
}

ErrnoOr<void> LoopbackConnector::connect_synchronously(const Fd& socket, const SocketAddress& address) {
  const std::lock_guard lock(mutex_);
  const ScopedAlarm alarm;
  const ErrnoOr<void> result = to_errno_or(connect(socket.get(), address.get(), address.size));
  pollfd handshake{socket.get(), POLLOUT, 0};
  if (has_errno(result, EINPROGRESS)) poll(&handshake, 1, -1);
  if (get_tcp_state(socket) != TCP_SYN_SENT) return has_errno(result, EINTR) ? ErrnoOr<void>() : result;
  const sockaddr unspecified_address{AF_UNSPEC};
  std::ignore = connect(socket.get(), &unspecified_address, sizeof unspecified_address);
  return Errno(ETIMEDOUT);
}

ErrnoOr<LoopbackConnector::Connection> LoopbackConnector::create_connection(const Fd& socket, int family) {
  const std::lock_guard lock(mutex_);
  if (!listener_) {
    if (!(listener_ = open_listening_socket(SOCK_STREAM, Address::loopback_v4(), 0))) return Errno(errno);
    port_ = get_local_address(listener_).port();
  }
  const ErrnoOr<void> result =
      connect_synchronously(socket, prepare_ipv4_destination(socket.get(), family, INADDR_LOOPBACK, port_));
  if (!has_connect_started(result)) return Errno(result.error());
  const SocketAddress expected = get_local_address(socket);
  for (pollfd poll_fd{listener_.get(), POLLIN, 0};;) {
    SocketAddress peer;
    Fd accepted(accept4(listener_.get(), peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (accepted && peer.port() == expected.port() && peer.address() == expected.address())
      return Connection{result, std::move(accepted)};
    if (!accepted && errno != EAGAIN && errno != ECONNABORTED) return Errno(ENOBUFS);
    if (!accepted && poll(&poll_fd, 1, kConnectTimeoutMilliseconds) == 0) return Errno(ETIMEDOUT);
  }
}

}  // namespace cordon::broker
