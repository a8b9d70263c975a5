#include "proxy/inbound/connection_acceptor.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/format.h"
#include "base/system.h"
#include "proxy/attribution.h"
#include "proxy/limits.h"

namespace cordon::proxy {
namespace {

constexpr std::chrono::milliseconds kAcceptRetryDelay{10};
constexpr std::chrono::milliseconds kDrainPollInterval{1};

Task<> sleep_for(Clock::duration duration) {
  Event unset_event;
  co_await unset_event.wait_for(duration);
}

}  // namespace

Detached ConnectionAcceptor::run_accept_loop(Fd listener, Handler handler) {
  AsyncFd async_listener(std::move(listener));
  listeners_.push_back(async_listener.fd());
  while (true) {
    co_await async_listener.wait_readable();
    Fd socket = accept_socket(async_listener.fd(), Blocking::no);
    if (socket) {
      SocketAddress client;
      current_command = getpeername(socket.get(), client.get(), &client.size) == 0
                            ? get_client_command_id(client)
                            : kUnknownCommand;
      add_connection(std::move(socket), handler);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
      co_await sleep_for(kAcceptRetryDelay);
    }
  }
}

void ConnectionAcceptor::add_connection(Fd socket, const Handler& handler) {
  if (try_make_capacity()) serve_connection(std::move(socket), handler);
}

bool ConnectionAcceptor::try_make_capacity(size_t reserved_count) {
  if (clients_.size() + reserved_count < max_connections_) return true;
  if (pending_clients_.empty()) {
    authorizer_.send_notice(format_text(
        "connections were rejected: the limit of {} open connections was reached", max_connections_));
    return false;
  }
  PendingClient& oldest = *pending_clients_.front();
  oldest.client_.abort();
  oldest.position_ = pending_clients_.end();
  pending_clients_.pop_front();
  return true;
}

Detached ConnectionAcceptor::serve_connection(Fd socket, const Handler& handler) {
  const auto client = clients_.emplace(clients_.end(), std::move(socket));
  try {
    co_await handler(*client);
  } catch (const std::exception&) {
    client->abort();
  }
  clients_.erase(client);
}

// Returns the sum of listeners with pending connections, unread bytes and stalled writes.
size_t ConnectionAcceptor::count_pending_work() const {
  size_t count = Stream::get_stalled_write_count();
  for (const int listener : listeners_) {
    pollfd poll_fd{listener, POLLIN, 0};
    if (poll(&poll_fd, 1, 0) > 0) ++count;
  }
  for (const Stream& client : clients_) {
    int queued_bytes = 0;
    ioctl(client.fd(), FIONREAD, &queued_bytes);
    // The last read of a TLS handshake may include a whole request, which stays buffered until the upstream
    // handshake completes.
    count += queued_bytes + (client.cipher ? client.read_buffer.size() : 0);
  }
  return count;
}

Task<> ConnectionAcceptor::drain_connections() {
  const auto start = Clock::now();
  auto last_change = start;
  for (size_t previous_count = 0, pending_count = count_pending_work(); pending_count > 0;
       previous_count = std::exchange(pending_count, count_pending_work())) {
    const auto now = Clock::now();
    if (pending_count != previous_count) last_change = now;
    if (now > last_change + kDrainIdleTimeout || now > start + kDrainTimeout) break;
    co_await sleep_for(kDrainPollInterval);
  }
}

ConnectionAcceptor::PendingClient::PendingClient(ConnectionAcceptor& acceptor, Stream& client)
    : acceptor_(acceptor),
      client_(client),
      position_(acceptor.pending_clients_.insert(acceptor.pending_clients_.end(), this)) {}

ConnectionAcceptor::PendingClient::~PendingClient() {
  if (position_ != acceptor_.pending_clients_.end()) acceptor_.pending_clients_.erase(position_);
}

}  // namespace cordon::proxy
