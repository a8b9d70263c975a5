#include "support/network.h"

#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <list>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "support/disk.h"
#include "support/process.h"
#include "support/test_environment.h"

namespace cordon::test {
namespace {

Fd host_network;
Fd service_network;

Fd open_current_network() {
  return Fd(
      check_syscall(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC), "open the network namespace"));
}

void join_network(const Fd& network) {
  const ScopedPrivileges privileged;
  setns(network.get(), CLONE_NEWNET);
}

Fd create_network_namespace() {
  const ScopedPrivileges privileged;
  check_syscall(unshare(CLONE_NEWNET), "create a network namespace");
  const Fd control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{.ifr_ifrn = {"lo"}};
  request.ifr_flags = IFF_UP;
  check_syscall(ioctl(control.get(), SIOCSIFFLAGS, &request), "bring up the loopback");
  write_text("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
  return open_current_network();
}

void configure_veth(Machine machine, const std::string& commands, const std::string& address) {
  const Result result = run_program({"ip", "-batch", "-"}, {.input = commands + "address add " + address +
                                                                     "/24 dev eth0\nlink set eth0 up\n",
                                                            .privileged = true,
                                                            .machine = machine});
  if (result.status != 0) fail("cannot configure the veth pair between the test machines: {}", result.err);
}

// Called on first use, because most tests need no service machine.
void create_service_machine() {
  service_network = create_network_namespace();
  configure_veth(Machine::service,
                 format_text("link add eth0 type veth peer name eth0 netns /proc/{}/fd/{}\n", getpid(),
                             host_network.get()),
                 kServiceAddress);
  join_network(host_network);
  configure_veth(Machine::host, "", kHostAddress);
}

bool is_listening(int port) {
  const std::string local_port = format_text(":{:04X}", port);
  for (const char* table : {"/proc/thread-self/net/tcp", "/proc/thread-self/net/tcp6"}) {
    const std::string text = path_exists(table) ? read_text(table) : "";
    for (const auto line : split(text, '\n')) {
      const auto fields = split(line, ' ');
      if (fields[1].ends_with(local_port) && fields[3] == "0A") return true;
    }
  }
  return false;
}

}  // namespace

void enter_new_network() {
  host_network = create_network_namespace();
  service_network.reset();
}

ScopedMachine::ScopedMachine(Machine machine) : previous_(open_current_network()) {
  if (machine == Machine::service && !service_network) create_service_machine();
  join_network(machine == Machine::service ? service_network : host_network);
}

ScopedMachine::~ScopedMachine() {
  join_network(previous_);
}

bool wait_for_port(Machine machine, int port) {
  const ScopedMachine scoped_machine(machine);
  return wait_until([&] { return is_listening(port); });
}

Server::Server(Machine machine, int port, Handler handler) : handler_(std::move(handler)) {
  const ScopedMachine scoped_machine(machine);
  listener_ = Fd(check_syscall(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "create a socket"));
  const int enabled = 1;
  setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(static_cast<uint16_t>(port))};
  check_syscall(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
                "bind a port");
  check_syscall(listen(listener_.get(), SOMAXCONN), "listen");
  acceptor_ = std::thread(&Server::accept_connections, this);
}

Server::~Server() {
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
}

void Server::accept_connections() {
  struct Connection {
    Fd socket;
    std::jthread thread;
    std::atomic<bool> done = false;
  };
  std::list<Connection> connections;
  while (Fd accepted{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    connections.remove_if([](const Connection& connection) { return connection.done.load(); });
    Connection& connection = connections.emplace_back();
    connection.socket = std::move(accepted);
    connection.thread = std::jthread([this, &connection] {
      handler_(connection.socket.get());
      shutdown(connection.socket.get(), SHUT_RDWR);
      connection.done = true;
    });
  }
  for (const auto& connection : connections) shutdown(connection.socket.get(), SHUT_RDWR);
}

}  // namespace cordon::test
