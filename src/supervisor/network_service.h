// The supervisor's side of the network. Routes messages between the proxy, the prompts and the SSH key
// service, and validates those of the proxy, which is untrusted.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/poller.h"
#include "policy/policy.h"
#include "supervisor/prompt_service.h"
#include "supervisor/proxy_controller.h"
#include "supervisor/proxy_setup_source.h"
#include "supervisor/ssh_key_service.h"
#include "supervisor/tls_proxy_process.h"

namespace cordon {

class NetworkService {
 public:
  using DenialHandler = std::function<void(const Denial&)>;

  // `listeners` come from `set_up_network`, or are empty. Opens the published ports and throws `Error` if one
  // is in use, so construct this object before the command starts. If `prompter` is null, prompts use the
  // terminal.
  NetworkService(const Policy& policy, std::vector<Fd> listeners, Fd broker_channel, Fd sandbox_proc,
                 pid_t root_pid, DenialHandler on_denial, std::shared_ptr<Prompter> prompter = nullptr);
  NetworkService(const NetworkService&) = delete;

  // If TLS is inspected, the process of `tls_proxy` becomes the proxy.
  void attach_tls_proxy(TlsProxyProcess& tls_proxy);

  // Sets a source of later host list updates. `updates` may be null.
  void set_update_source(HostListUpdates* updates) { setup_source_.set_update_source(updates); }

  // Receives the target of each allowed connection.
  std::function<void(const Target&, CommandId)> on_connection = [](const Target&, CommandId) {};

  SshKeyService& key_service() { return key_service_; }

  // Registers the service's fds. Call before each `Poller::wait`.
  void watch(Poller& poller);

  // While true, cordon itself may have stopped the command, which must not be treated as Ctrl-Z.
  bool is_prompting() const { return prompts_.is_prompting(); }

  // Cancels pending prompts and resumes the command, so that it can handle a signal.
  void cancel_prompts() { prompts_.cancel_prompts(); }

  // Returns the reason for which the network is closed for the rest of the sandbox's lifetime, if it is.
  const std::optional<std::string>& get_failure_cause() const { return failure_cause_; }

  // Returns the proxy's notices since the last call.
  std::vector<Notice> take_notices() { return std::exchange(notices_, {}); }

  // Call after the sandbox has exited. Receives the last denials, shuts the proxy down and returns its
  // notices.
  std::vector<Notice> finish();

 private:
  bool handle_proxy_message(proxy_control::ToSupervisor& message);
  void handle_connection(const Target& target);
  void handle_prompt_request(const HostAccess& access);
  void handle_prompt_request(const HttpRequestAccess& access);
  void route_answer(const PromptSubject& subject, PromptAnswer answer);
  void handle_proxy_restart(const std::string& cause);
  void handle_proxy_failure(const std::string& cause);
  void add_notice(Notice notice);

  const Policy& policy_;
  DenialHandler on_denial_;
  std::vector<Notice> notices_;
  std::optional<std::string> failure_cause_;
  std::map<std::string, PromptAnswer> host_answers_;  // Keyed by host name. A restarted proxy asks again.
  std::map<std::string, std::optional<Denial>> withheld_tokens_;  // Keyed by HOST:PORT.
  ProxySetupSource setup_source_;
  ProxyController proxy_;
  PromptService prompts_;
  SshKeyService key_service_;
};

}  // namespace cordon
