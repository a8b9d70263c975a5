// Accepts connections from the sandbox and enforces the proxy's connection limit.
#pragma once

#include <functional>
#include <list>

#include "proxy/host_authorizer.h"
#include "proxy/io/stream.h"

namespace cordon::proxy {

class ConnectionAcceptor {
 public:
  using Handler = std::function<Task<>(Stream& client)>;

  ConnectionAcceptor(size_t max_connections, HostAuthorizer& authorizer)
      : max_connections_(max_connections), authorizer_(authorizer) {}

  // Runs `handler` for each connection to `listener`. Connections over the limit are closed immediately.
  Detached run_accept_loop(Fd listener, Handler handler);

  // Runs `handler` for the already accepted `socket`, subject to the same limit. `handler` may itself be a
  // coroutine only if it outlives the connection.
  void add_connection(Fd socket, const Handler& handler);

  // Returns whether one more connection fits in addition to `reserved_count`. At the limit, aborts the oldest
  // `PendingClient`, if any, so that a flood of idle connections cannot block other clients.
  bool try_make_capacity(size_t reserved_count = 0);

  // Completes when the data that clients sent has been forwarded or has stalled. A command may write and exit
  // without waiting for a response.
  Task<> drain_connections();

  // RAII marker for a connection that has not yet specified its destination.
  class PendingClient {
   public:
    PendingClient(ConnectionAcceptor& acceptor, Stream& client);
    PendingClient(const PendingClient&) = delete;
    ~PendingClient();

   private:
    friend ConnectionAcceptor;
    ConnectionAcceptor& acceptor_;
    Stream& client_;
    std::list<PendingClient*>::iterator position_;
  };

 private:
  Detached serve_connection(Fd socket, const Handler& handler);
  size_t count_pending_work() const;

  size_t max_connections_;
  HostAuthorizer& authorizer_;
  std::vector<int> listeners_;
  std::list<Stream> clients_;
  std::list<PendingClient*> pending_clients_;
};

}  // namespace cordon::proxy
