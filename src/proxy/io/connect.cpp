#include "proxy/io/connect.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <cstring>
#include <list>
#include <memory>

#include "base/error.h"
#include "base/system.h"
#include "proxy/limits.h"

namespace cordon::proxy {
namespace {

constexpr std::chrono::milliseconds kConnectionAttemptDelay{250};
constexpr int kKeepAliveSeconds = 60;

struct ConnectRace {
  std::list<Stream> pending_streams;
  std::optional<Stream> winner;
  bool is_finished = false;
  int error = 0;
  Event* on_change = nullptr;
};

void set_socket_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

Stream start_connecting(Fd socket, const SocketAddress& address) {
  // Disable Nagle's algorithm because the client has already batched its writes. Enable keep-alive because
  // the client's probes reach only the proxy.
  set_socket_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  set_socket_option(socket.get(), IPPROTO_TCP, TCP_KEEPIDLE, kKeepAliveSeconds);
  set_socket_option(socket.get(), SOL_SOCKET, SO_KEEPALIVE, 1);
  if (connect(socket.get(), address.get(), address.size) < 0 && errno != EINPROGRESS) fail_errno("connect");
  return Stream(std::move(socket));
}

Task<> finish_connecting(Stream& stream) {
  pollfd poll_fd{stream.fd(), POLLOUT, 0};
  while (poll(&poll_fd, 1, 0) <= 0) co_await stream.wait_writable();
  if (poll_fd.revents == POLLOUT) co_return;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(stream.fd(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) throw Error("cannot connect", error);
}

Detached attempt_connection(
    std::shared_ptr<ConnectRace> race,
    SocketAddress address) {  // NOLINT(performance-*): the coroutine frame must own its arguments.
  auto position = race->pending_streams.end();
  try {
    Fd socket = create_cloexec_socket(address.family(), SOCK_STREAM, Blocking::no);
    check_syscall(socket.get(), "connect");
    position = race->pending_streams.insert(position, start_connecting(std::move(socket), address));
    co_await finish_connecting(*position);
    if (!race->is_finished && !race->winner) race->winner.emplace(std::move(*position));
  } catch (const Error& failure) {
    // An address family that is unavailable locally says less about the remote host than any other error, so
    // never let it overwrite one.
    const int error = failure.error_number();
    const bool is_family_unavailable =
        error == EAFNOSUPPORT || error == EADDRNOTAVAIL || error == ENETUNREACH;
    if (race->error == 0 || !is_family_unavailable) race->error = is_family_unavailable ? ENETUNREACH : error;
  }
  if (position != race->pending_streams.end()) race->pending_streams.erase(position);
  if (race->on_change != nullptr) race->on_change->set();
}

}  // namespace

Task<Stream> connect_socket(Fd socket, SocketAddress address) {
  Stream stream = start_connecting(std::move(socket), address);
  co_await finish_connecting(stream);
  co_return stream;
}

Task<Stream> connect_to_any_address(std::vector<Address> addresses, uint16_t port) {
  const auto race = std::make_shared<ConnectRace>();
  const auto deadline = Clock::now() + kDialTimeout;
  size_t next_index = 0;
  while (!race->winner && Clock::now() < deadline &&
         (next_index < addresses.size() || !race->pending_streams.empty())) {
    Event changed;
    race->on_change = &changed;
    if (next_index < addresses.size())
      attempt_connection(race, SocketAddress::from_address(addresses[next_index++], port));
    const Clock::duration timeout =
        next_index < addresses.size() ? kConnectionAttemptDelay : deadline - Clock::now();
    co_await changed.wait_for(timeout);
    race->on_change = nullptr;
  }
  race->is_finished = true;
  for (Stream& pending_stream : race->pending_streams) pending_stream.interrupt(ECANCELED);
  if (race->winner) co_return std::move(*race->winner);
  const int error = race->pending_streams.empty() && race->error != 0 ? race->error : ETIMEDOUT;
  throw Error(std::strerror(error), error);
}

}  // namespace cordon::proxy
