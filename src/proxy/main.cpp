// cordon-proxy: the sandbox's only path to the network. The supervisor starts the proxy on the first
// connection and passes it a channel; the proxy exits when that channel closes. Linked with src/proxy/tls,
// this program is cordon-inspect.
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/format.h"
#include "base/spawn.h"
#include "proxy/confine.h"
#include "proxy/limits.h"
#include "proxy/proxy_server.h"

namespace cordon::proxy {
namespace {

// Raises RLIMIT_NOFILE to its hard limit and returns the maximum connection count. Each connection uses two
// fds; the rest are reserved for lookups, pipes and the event loop.
size_t raise_connection_limit() {
  constexpr rlim_t kReservedFdCount = 128;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return std::min<size_t>(kMaxConnections,
                          (limit.rlim_max - std::min(kReservedFdCount, limit.rlim_max / 2)) / 2);
}

void run_proxy(const proxy_control::ProxyEnd& supervisor) {
  const std::unique_ptr<Interceptor> interceptor = prepare_interceptor(supervisor);
  auto start = receive_expected<proxy_control::Start>(supervisor);
  const ProxySetup setup = read_setup(start.setup_file);
  const size_t max_connections = raise_connection_limit();
  signal(SIGPIPE, SIG_IGN);  // splice(2) has no equivalent of MSG_NOSIGNAL.
  confine_process(setup.may_read_etc);

  check_syscall(fcntl(start.broker_channel.get(), F_SETFL, O_NONBLOCK),
                "set O_NONBLOCK on the broker channel");
  ProxyServer server(setup, supervisor, start.broker_channel.take(), interceptor.get(), max_connections);
  server.serve_channels();
  run_event_loop();
}

}  // namespace
}  // namespace cordon::proxy

int main() {
  const cordon::proxy_control::ProxyEnd supervisor{cordon::Fd(cordon::kFirstPassedFd)};
  try {
    cordon::proxy::run_proxy(supervisor);
  } catch (const std::exception& error) {
    if (!supervisor.send(cordon::Notice{error.what()})) cordon::print_error(error.what());
  }
  return cordon::kSandboxErrorStatus;
}
