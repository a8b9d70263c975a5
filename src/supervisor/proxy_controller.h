// The lifetime of the proxy process: starts it at the first connection, receives its messages, reaps it, and
// starts another at the next connection if it has died.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sandbox/restart_limiter.h"
#include "supervisor/proxy_sockets.h"
#include "supervisor/tls_proxy_process.h"

namespace cordon {

class ProxyController {
 public:
  struct Callbacks {
    std::function<Fd()> create_setup_file;
    // Returns false for a message that the proxy must not send. The proxy is then terminated.
    std::function<bool(proxy_control::ToSupervisor&)> handle_message;
    // The proxy has died, and the next connection will start another.
    std::function<void(const std::string& cause)> on_restart;
    // The network stays closed, since the proxy did not start, broke the protocol or cannot be restarted.
    std::function<void(const std::string& cause)> on_failure;
  };

  ProxyController(ProxySockets sockets, Callbacks callbacks)
      : sockets_(std::move(sockets)), callbacks_(std::move(callbacks)) {}
  ProxyController(const ProxyController&) = delete;

  // Uses `process`, which is waiting for `Start`, instead of starting cordon-proxy. It cannot be restarted,
  // since it alone holds the key of the CA that the sandbox trusts.
  void adopt_process(ProxyProcess process) {
    process_.emplace(std::move(process));
    can_restart_ = false;
  }

  // Lets `tls_proxy`, which must outlive this object, start each process in place of cordon-proxy.
  void set_deferred_source(const TlsProxyProcess& tls_proxy) { deferred_source_ = &tls_proxy; }

  void watch(Poller& poller);

  // Does nothing unless the proxy is running.
  void send(const proxy_control::ToProxy& message) const;

  // Sends a new setup file if the proxy is running.
  void replace_rules();

  // Handles messages until the proxy has forwarded the remaining data and exited.
  void finish();

 private:
  enum class State { waiting_for_connection, running, finishing, ended };

  void start_process();
  void receive_message();
  void reap_process();
  void handle_death(const std::string& cause);
  void terminate_process(const std::string& cause);

  ProxySockets sockets_;
  Callbacks callbacks_;
  State state_ = State::waiting_for_connection;
  std::optional<ProxyProcess> process_;
  const TlsProxyProcess* deferred_source_ = nullptr;
  bool can_restart_ = true;
  RestartLimiter restart_limiter_;
};

}  // namespace cordon
