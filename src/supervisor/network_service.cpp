#include "supervisor/network_service.h"

#include <algorithm>

#include "base/spawn.h"
#include "prompt/terminal_prompter.h"
#include "supervisor/registry_plan.h"

namespace cordon {
namespace {

constexpr size_t kMaxProxyNotices = 10;
constexpr size_t kMaxCheckedRegistries = 100;

// Returns `target` in canonical form. A decoded `Target` can have any name, and an address that differs from
// it.
std::optional<Target> canonicalize_target(const Target& target) {
  return Target::parse(target.to_string());
}

bool is_printable_request(std::string_view request) {
  return !request.empty() &&
         std::ranges::all_of(request, [](char character) { return character >= ' ' && character <= '~'; });
}

}  // namespace

NetworkService::NetworkService(const Policy& policy, std::vector<Fd> listeners, Fd broker_channel,
                               Fd sandbox_proc, pid_t root_pid, DenialHandler on_denial,
                               std::shared_ptr<Prompter> prompter)
    : policy_(policy),
      on_denial_(std::move(on_denial)),
      setup_source_(policy.settings),
      proxy_({std::move(listeners), std::move(broker_channel), open_published_ports(policy.settings)},
             {.create_setup_file = [this] { return setup_source_.create_setup_file(prompts_.can_prompt()); },
              .handle_message = std::bind_front(&NetworkService::handle_proxy_message, this),
              .on_restart = std::bind_front(&NetworkService::handle_proxy_restart, this),
              .on_failure = std::bind_front(&NetworkService::handle_proxy_failure, this)}),
      prompts_(policy.settings,
               prompter || !sandbox_proc
                   ? std::move(prompter)
                   : std::make_shared<TerminalPrompter>(std::move(sandbox_proc), root_pid),
               std::bind_front(&NetworkService::route_answer, this)),
      key_service_(policy, {.report_denial = on_denial_, .request_approval = [this](const KeyUse& use) {
                              prompts_.request_approval(use);
                            }}) {}

void NetworkService::attach_tls_proxy(TlsProxyProcess& tls_proxy) {
  if (tls_proxy.artifacts() == nullptr) return;
  if (std::optional<ProxyProcess> process = tls_proxy.take_process())
    proxy_.adopt_process(std::move(*process));
  else
    proxy_.set_deferred_source(tls_proxy);
  for (const std::string& warning : tls_proxy.artifacts()->warnings) notices_.push_back({warning});
}

void NetworkService::watch(Poller& poller) {
  // First, so that a proxy that starts in the same iteration receives the updated host lists.
  setup_source_.watch(poller, [this] { proxy_.replace_rules(); });
  proxy_.watch(poller);
  prompts_.watch(poller);
  key_service_.watch(poller);
}

// Returns false for a message that a running proxy must not send.
bool NetworkService::handle_proxy_message(proxy_control::ToSupervisor& message) {
  using namespace proxy_control;
  bool is_expected = true;
  dispatch_message(
      message, [&](InterceptionReady&) { is_expected = false; },
      [&](HostConnected& event) {
        const auto target = canonicalize_target(event.target);
        if (!target) return;
        handle_connection(*target);
        on_connection(*target, event.command);
      },
      [&](NameAssigned& event) { is_expected = setup_source_.add_assigned_name(std::move(event.name)); },
      [&](PromptForHost& prompt) { handle_prompt_request(prompt.access); },
      [&](PromptForHttpRequest& prompt) { handle_prompt_request(prompt.access); },
      [&](Denial& denial) {
        is_expected = denial.access == Access::connect;
        denial.decision.allowed = false;
        if (is_expected) on_denial_(denial);
      },
      [&](Notice& notice) { add_notice(std::move(notice)); });
  return is_expected;
}

void NetworkService::handle_connection(const Target& target) {
  key_service_.record_connection(target);
  const std::string name = target.to_string();
  if (!withheld_tokens_.contains(name)) {
    if (withheld_tokens_.size() == kMaxCheckedRegistries) return;
    withheld_tokens_.emplace(name, find_withheld_token(policy_, get_process_environment(), target));
  }
  if (const std::optional<Denial>& denial = withheld_tokens_.at(name)) on_denial_(*denial);
}

void NetworkService::handle_prompt_request(const HostAccess& access) {
  const std::optional<Target> target = canonicalize_target(access.target);
  if (!target || !policy_.hosts.check_target(*target).can_prompt)
    return route_answer(access, PromptAnswer::unavailable);
  if (const auto found = host_answers_.find(target->host.name); found != host_answers_.end())
    return route_answer(HostAccess{*target}, found->second);
  prompts_.request_approval(HostAccess{*target});
}

void NetworkService::handle_prompt_request(const HttpRequestAccess& access) {
  const std::optional<Target> target = canonicalize_target(access.target);
  if (target && is_printable_request(access.request) && policy_.hosts.requests().has_rules_for(*target))
    return prompts_.request_approval(HttpRequestAccess{*target, access.request});
  route_answer(access, PromptAnswer::unavailable);
}

void NetworkService::route_answer(const PromptSubject& subject, PromptAnswer answer) {
  dispatch_message(
      subject, [&](const KeyUse& use) { key_service_.resolve_prompt(use, answer); },
      [&](const HostAccess& access) {
        if (answer != PromptAnswer::unavailable) host_answers_.emplace(access.target.host.name, answer);
        proxy_.send(proxy_control::HostAnswer{access, answer});
      },
      [&](const HttpRequestAccess& access) {
        proxy_.send(proxy_control::HttpRequestAnswer{access, answer});
      });
}

void NetworkService::handle_proxy_restart(const std::string& cause) {
  prompts_.cancel_prompts();
  add_notice({cause + ", which closed all open connections; later connections use a new proxy"});
}

void NetworkService::handle_proxy_failure(const std::string& cause) {
  failure_cause_ = cause;
  prompts_.cancel_prompts();
  on_denial_({Access::connect, "any host",
              make_built_in_denial(RuleId::proxy_failed, "the network was closed: " + cause)});
}

void NetworkService::add_notice(Notice notice) {
  if (notices_.size() < kMaxProxyNotices && !std::ranges::contains(notices_, notice))
    notices_.push_back(std::move(notice));
}

std::vector<Notice> NetworkService::finish() {
  prompts_.close();
  proxy_.finish();
  return take_notices();
}

}  // namespace cordon
