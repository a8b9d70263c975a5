// The supervisor's side of SSH agent filtering: starts a filter process for each client, and authorizes the
// key uses that the filters request.
#pragma once

#include <functional>
#include <list>

#include "base/poller.h"
#include "policy/net/ssh_key_use.h"
#include "policy/policy.h"
#include "protocol/prompt.h"
#include "protocol/ssh_filter.h"
#include "supervisor/helper_process.h"

namespace cordon {

class SshKeyService {
 public:
  struct Callbacks {
    std::function<void(const Denial&)> report_denial;
    // Must lead to one call of `resolve_prompt`, which may come before it returns.
    std::function<void(const KeyUse&)> request_approval;
  };

  SshKeyService(const Policy& policy, Callbacks callbacks);
  SshKeyService(const SshKeyService&) = delete;

  void serve_client(const Fd& client, CommandId command);

  // A login is allowed only for a `target` to which the proxy has allowed a connection.
  void record_connection(const Target& target);

  void watch(Poller& poller);

  void resolve_prompt(const KeyUse& use, PromptAnswer answer);

 private:
  struct FilterProcess {
    HelperProcess<ssh::SupervisorEnd> process;
    CommandId command;
    std::optional<KeyUse> pending_use;

    void send_decision(bool is_allowed) const { process.channel().send(ssh::KeyUseDecision{is_allowed}); }
  };

  void report_denial(Denial denial, CommandId command) const;
  ssh::FilterConfig make_filter_config() const;
  std::vector<Target> list_likely_hosts() const;
  void handle_readable_channel(int fd);
  bool receive_message(FilterProcess& filter);
  void authorize_use(FilterProcess& filter, const KeyUse& requested_use);

  const Policy& policy_;
  Callbacks callbacks_;
  std::vector<KeyUse> allowed_uses_;
  std::vector<KeyUse> denied_uses_;
  std::vector<Target> connected_targets_;
  std::list<FilterProcess> filters_;
};

}  // namespace cordon
