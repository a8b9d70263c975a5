#include "broker/net/proxy_client.h"

#include <netinet/in.h>
#include <poll.h>

#include <csignal>
#include <thread>

#include "base/error.h"
#include "protocol/sandbox_addresses.h"

namespace cordon::broker {
namespace {

using Clock = std::chrono::steady_clock;

// A real connect continues after EINTR but the emulated connect cannot, so only a slow connect is
// interrupted, and only by a signal that indicates cancellation.
constexpr std::chrono::seconds kSlowConnectThreshold{1};
constexpr std::chrono::milliseconds kSignalCheckInterval{250};
constexpr uint64_t kCancelSignals =
    (1 << SIGHUP | 1 << SIGINT | 1 << SIGQUIT | 1 << SIGALRM | 1 << SIGTERM | 1 << SIGTSTP) >> 1;

}  // namespace

ErrnoOr<void> ProxyClient::pass_connection(const Fd& socket, int family, uint16_t port,
                                           uint32_t virtual_endpoint, CommandId command) {
  const ErrnoOr<LoopbackConnector::Connection> connection = network_->ports.remove_and_connect(
      socket, [&] { return network_->connector.create_connection(socket, family); });
  RETURN_IF_ERROR(connection);
  network_->sockets.release_socket(socket);
  const bool is_sent = channel_.send(
      proxy_broker::Connection{attach_fd(connection->peer_socket), port, virtual_endpoint, command});
  return is_sent ? connection->connect_result : Errno(ECONNREFUSED);
}

void ProxyClient::start_thread() {
  if (!is_started_) std::thread(&ProxyClient::run_receive_loop, this).detach();
  is_started_ = true;
}

Reply ProxyClient::request_connection(const Syscall& call, Fd socket, const SocketAddress& address) {
  start_thread();
  const bool is_blocking = (fcntl(socket.get(), F_GETFL) & O_NONBLOCK) == 0;
  std::unique_lock lock(mutex_);
  if (is_closed_) return Errno(ENETDOWN);
  pending_connects_.emplace(
      call.id, PendingConnect{call, std::move(socket), address.family(), is_blocking, Clock::now()});
  lock.unlock();
  if (channel_.send(proxy_broker::Dial{call.id, address.address(), address.port(), is_blocking,
                                       call.caller->get_command()})) {
    return Reply::deferred();
  }
  lock.lock();
  return pending_connects_.erase(call.id) != 0 ? Errno(ENETDOWN) : Reply::deferred();
}

void ProxyClient::run_receive_loop() {
  for (auto next_check_time = Clock::now();;) {
    if (Clock::now() > next_check_time) {
      interrupt_slow_connects();
      next_check_time = Clock::now() + kSignalCheckInterval;
    }
    pollfd poll_fd{channel_.fd(), POLLIN, 0};
    if (poll(&poll_fd, 1, kSignalCheckInterval.count()) > 0 && !receive_message()) break;
  }
  shutdown(channel_.fd(), SHUT_RDWR);  // Later sends fail, even if the proxy is still running.
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  for (auto& [id, pending] : std::exchange(pending_connects_, {})) send_reply(pending, Errno(ENETDOWN));
}

// Returns false if the proxy has closed the channel or sent a malformed message.
bool ProxyClient::receive_message() {
  std::optional<proxy_broker::ToBroker> message;
  try {
    message = channel_.receive();
  } catch (const Error&) {
    return false;
  }
  return message &&
         dispatch_message(
             *message,
             [this](const proxy_broker::DialResult& result) {
               if (!result.is_valid()) return false;
               complete_connect(result);
               return true;
             },
             [this](const proxy_broker::RequestSockets& request) {
               send_sockets(request.published_port);
               return true;
             },
             [this](const proxy_broker::ProxyExited& exited) {
               fail_connects_before(Clock::time_point(std::chrono::nanoseconds(exited.steady_time_ns)));
               return true;
             });
}

void ProxyClient::fail_connects_before(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  for (auto position = pending_connects_.begin(); position != pending_connects_.end();) {
    const bool is_lost = position->second.start_time <= time;
    if (is_lost) send_reply(position->second, Errno(ENETDOWN));
    position = is_lost ? pending_connects_.erase(position) : std::next(position);
  }
}

void ProxyClient::complete_connect(const proxy_broker::DialResult& result) {
  std::unique_lock lock(mutex_);
  auto found = pending_connects_.extract(result.request_id);
  lock.unlock();
  if (!found) return;
  PendingConnect& pending = found.mapped();
  if (result.error != 0) return send_reply(pending, Errno(result.error));
  send_reply(pending, network_ != nullptr
                          ? pass_connection(pending.socket, pending.family, network::kTransparentPort,
                                            result.virtual_endpoint, kUnknownCommand)
                          : connect_to_sandbox_address(pending.socket.get(), pending.family,
                                                       result.virtual_endpoint, network::kTransparentPort));
}

void ProxyClient::interrupt_slow_connects() {
  const std::lock_guard lock(mutex_);
  for (auto position = pending_connects_.begin(); position != pending_connects_.end();) {
    PendingConnect& pending = position->second;
    const bool is_slow = pending.is_blocking && Clock::now() > pending.start_time + kSlowConnectThreshold;
    const ErrnoOr<void> uninterrupted =
        is_slow ? pending.call.check_interruption(kCancelSignals) : ErrnoOr<void>();
    if (!uninterrupted) send_reply(pending, uninterrupted);
    position = uninterrupted ? std::next(position) : pending_connects_.erase(position);
  }
}

void ProxyClient::send_reply(PendingConnect& pending, ErrnoOr<void> result) {
  pending.socket.reset();  // The caller's close must drop the last reference.
  pending.call.send_reply(result);
}

void ProxyClient::send_sockets(uint16_t published_port) const {
  for (const int family : {AF_INET, AF_INET6}) {
    const Address loopback = family == AF_INET ? Address::loopback_v4() : Address::loopback_v6();
    const std::optional<uint16_t> real_port =
        network_ != nullptr ? network_->ports.find_real_port(loopback, published_port) : published_port;
    const Fd new_socket(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (new_socket && real_port)
      channel_.send(proxy_broker::SandboxSocket{attach_fd(new_socket), *real_port});
  }
  channel_.send(proxy_broker::EndOfSockets{});
}

}  // namespace cordon::broker
