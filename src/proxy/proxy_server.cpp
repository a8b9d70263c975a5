#include "proxy/proxy_server.h"

#include "base/error.h"
#include "base/files.h"
#include "ipc/message_file.h"
#include "protocol/sandbox_addresses.h"
#include "proxy/dns/dns_server.h"
#include "proxy/inbound/proxy_port.h"

namespace cordon::proxy {

ProxySetup read_setup(const AttachedFd& file) {
  // Each entry includes its origin, so the encoded setup is several times larger than the settings files.
  constexpr size_t kMaxSetupSize = 1 << 30;
  return decode_from_file<ProxySetup>(file, "the proxy's settings", kMaxSetupSize);
}

ProxyServer::ProxyServer(const ProxySetup& setup, const proxy_control::ProxyEnd& supervisor, Fd broker_socket,
                         Interceptor* interceptor, size_t max_connections)
    : supervisor_channel_(supervisor),
      broker_channel_(std::move(broker_socket)),
      authorizer_(setup, supervisor),
      dialer_(setup.settings, authorizer_),
      acceptor_(max_connections, authorizer_),
      names_(setup.assigned_names,
             [&supervisor](const Host& host) { supervisor.send(proxy_control::NameAssigned{host.name}); }) {
  dialer_.interceptor = interceptor;
}

void ProxyServer::serve_channels() {
  supervisor_.run_receive_loop([this] { return receive_supervisor_message(); });
  broker_.run_receive_loop([this] { return receive_broker_message(); });
}

void ProxyServer::serve_listeners(proxy_control::Listen& sockets) {
  serve_dns(sockets.dns_socket.take(), names_, dialer_);
  acceptor_.run_accept_loop(sockets.proxy_listener.take(), [this](Stream& client) {
    return serve_proxy_client(client, acceptor_, dialer_, endpoints_);
  });
  acceptor_.run_accept_loop(sockets.transparent_listener.take(),
                            [this](Stream& client) { return endpoints_.serve_client(client); });
}

// On error the proxy exits, which cuts off network access, rather than continue with outdated rules.
bool ProxyServer::receive_supervisor_message() try {
  using namespace proxy_control;
  std::optional<ToProxy> message = supervisor_channel_.receive();
  if (!message) _exit(0);
  dispatch_message(
      *message, [](PrepareInterception&) { fail("the proxy received PrepareInterception after Start"); },
      [](Start&) { fail("the proxy received Start twice"); },
      [this](Listen& sockets) { serve_listeners(sockets); },
      [this](PublishPort& request) { publish_port(request); },
      [this](ReplaceRules& request) { replace_rules(request); },
      [this](HostAnswer& answer) { authorizer_.handle_answer(answer); },
      [this](HttpRequestAnswer& answer) { authorizer_.handle_answer(answer); },
      [this](Finish&) { drain_and_exit(); });
  return true;
} catch (const std::exception& error) {
  authorizer_.send_notice(error.what());
  _exit(kSandboxErrorStatus);
}

bool ProxyServer::receive_broker_message() {
  using namespace proxy_broker;
  std::optional<ToProxy> message;
  try {
    message = broker_channel_.receive();
  } catch (const Error&) {
    // The kernel discards an attached socket that exceeds RLIMIT_NOFILE. Only that connection fails.
    return true;
  }
  if (!message) return false;
  dispatch_message(
      *message, [this](Dial& request) { endpoints_.handle_dial_request(request); },
      [this](Connection& connection) { add_connection(connection); },
      [this](SandboxSocket& socket) { publisher_.add_socket(std::move(socket)); },
      [this](EndOfSockets&) { publisher_.complete_request(); });
  return true;
}

void ProxyServer::add_connection(proxy_broker::Connection& connection) {
  current_command = connection.command;
  acceptor_.add_connection(connection.socket.take(), [&](Stream& client) {
    if (connection.port == network::kDnsPort) return serve_dns_client(client, names_, dialer_);
    if (connection.port == network::kProxyPort)
      return serve_proxy_client(client, acceptor_, dialer_, endpoints_);
    return endpoints_.serve_client(client, connection.virtual_endpoint);
  });
}

void ProxyServer::publish_port(proxy_control::PublishPort& message) {
  acceptor_.run_accept_loop(message.listener.take(), [this, port = message.port](Stream& host_client) {
    return publisher_.serve_client(host_client, port);
  });
}

void ProxyServer::replace_rules(const proxy_control::ReplaceRules& message) try {
  authorizer_.replace_rules(read_setup(message.setup_file).settings);
} catch (const std::exception& error) {
  fail("cannot apply the new host rules: {}", error.what());
}

Detached ProxyServer::drain_and_exit() {
  while (receive_broker_message()) continue;
  co_await acceptor_.drain_connections();
  _exit(0);
}

}  // namespace cordon::proxy
