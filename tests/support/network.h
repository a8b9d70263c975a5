// The test network: the host, on which cordon runs, and a second machine named svc.test. They are separate
// network namespaces joined by a veth pair, because cordon denies names that resolve to the host's addresses.
#pragma once

#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "base/fd.h"

namespace cordon::test {

inline const std::string kService = "svc.test";
inline const std::string kServiceAddress = "10.77.0.2";
inline const std::string kHostAddress = "10.77.0.1";  // Assigned on the first use of Machine::service.

enum class Machine { host, service };

// Enters a new network namespace with only a loopback interface. Called by TestEnvironment.
void enter_new_network();

// While in scope, this thread's new sockets and child processes are in the network namespace of `machine`.
// Binding a low port needs no privilege there.
class ScopedMachine {
 public:
  explicit ScopedMachine(Machine machine);
  ~ScopedMachine();
  ScopedMachine(const ScopedMachine&) = delete;
  ScopedMachine& operator=(const ScopedMachine&) = delete;

 private:
  Fd previous_;
};

// Waits until TCP `port` on `machine` has a listener, without connecting to it. Returns false on timeout.
[[nodiscard]] bool wait_for_port(Machine machine, int port);

// A TCP server on every IPv4 address of `machine`, with one thread per connection.
class Server {
 public:
  using Handler = std::function<void(int connection)>;
  Server(Machine machine, int port, Handler handler);
  ~Server();

 private:
  void accept_connections();

  Handler handler_;
  Fd listener_;
  std::thread acceptor_;
};

}  // namespace cordon::test
