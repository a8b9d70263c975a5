// Applies the host rules and the user's prompt answers, and reports denials to the supervisor.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "policy/net/host_rules.h"
#include "protocol/proxy_control.h"
#include "protocol/proxy_setup.h"
#include "proxy/filter.h"
#include "proxy/io/event_loop.h"

namespace cordon::proxy {

class HostAuthorizer {
 public:
  HostAuthorizer(const ProxySetup& setup, const proxy_control::ProxyEnd& supervisor)
      : rules_(setup.settings), can_prompt_(setup.can_prompt), supervisor_(supervisor) {}

  const HostRules& rules() const { return rules_; }
  void replace_rules(const Config& config) { rules_ = HostRules(config); }

  // Completes if `target` is allowed, prompting the user if necessary. Otherwise throws ProxyError.
  Task<> authorize_target(Target target);

  // Like `authorize_target`, for a request to an authorized target. `query` is separate from `url` because it
  // may contain a token: the prompt shows it, but the report omits it.
  Task<> authorize_request(Request request, std::string method, std::string url, std::string query);

  // Returns whether `host` may be assigned a synthetic address. Reports a denial if not.
  bool authorize_dns_name(const Host& host);

  // Returns whether `host` may be resolved externally without a prompt.
  bool is_approved(const Host& host) const;

  // Returns the check for host names that appear inside a connection to `target`.
  NameCheck make_name_check(const Target& target);

  // Reports a denial to the supervisor and throws it as ProxyError.
  [[noreturn]] void deny_access(const std::string& target, const AccessDecision& decision);
  void send_notice(const std::string& line);

  void handle_answer(const proxy_control::HostAnswer& message);
  void handle_answer(const proxy_control::HttpRequestAnswer& message);

 private:
  struct PendingPrompt {
    Event answered;
    PromptAnswer answer = PromptAnswer::unavailable;
    std::string request;
  };

  void send_prompt(const proxy_control::ToSupervisor& message);
  void resolve_prompt(PendingPrompt& prompt, PromptAnswer answer);
  void report_authorized_target(const Target& target);

  HostRules rules_;
  bool can_prompt_;
  const proxy_control::ProxyEnd& supervisor_;
  std::map<std::string, std::shared_ptr<PendingPrompt>> host_prompts_;  // Keyed by host name.
  // Oldest first, the order in which answers arrive.
  std::list<std::shared_ptr<PendingPrompt>> request_prompts_;
  size_t open_prompt_count_ = 0;
  proxy_control::HostConnected last_connection_;
};

}  // namespace cordon::proxy
