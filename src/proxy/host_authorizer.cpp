#include "proxy/host_authorizer.h"

#include <algorithm>

#include "base/format.h"
#include "proxy/io/stream.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

constexpr uint16_t kDefaultTargetPort = 443;
constexpr size_t kMaxDisplayedNameLength = 100;

}  // namespace

Task<> HostAuthorizer::authorize_target(Target target) {
  HostAccessDecision decision = rules_.check_target(target);
  if (decision.allowed) co_return report_authorized_target(target);
  if (!decision.can_prompt || !can_prompt_) deny_access(target.to_string(), decision);

  if (!host_prompts_.contains(target.host.name)) {
    if (open_prompt_count_ == kMaxOpenPrompts) deny_access(target.to_string(), decision);
    host_prompts_.emplace(target.host.name, std::make_shared<PendingPrompt>());
    send_prompt(proxy_control::PromptForHost{{target}});
  }
  const std::shared_ptr<PendingPrompt> prompt = host_prompts_.at(target.host.name);
  co_await prompt->answered.wait();
  if (is_approval(prompt->answer)) co_return report_authorized_target(target);
  if (prompt->answer == PromptAnswer::no) decision.rule += ", and denied at the prompt";
  deny_access(target.to_string(), decision);
}

void HostAuthorizer::report_authorized_target(const Target& target) {
  const proxy_control::HostConnected connection{target, current_command};
  if (std::exchange(last_connection_, connection) != connection) supervisor_.send(connection);
}

Task<> HostAuthorizer::authorize_request(Request request, std::string method, std::string url,
                                         std::string query) {
  HostAccessDecision decision = rules_.requests().check_request(request);
  if (decision.allowed) co_return;
  // Prompt only if the whole request fits: a truncated prompt could hide the relevant part.
  const bool is_write_with_read_method = request.is_write && (method == "GET" || method == "HEAD");
  const std::string text = format_text(
      "{}{} {}{}", is_write_with_read_method ? "a write in the form of " : "", method, url, query);
  if (decision.can_prompt && can_prompt_ && open_prompt_count_ < kMaxOpenPrompts &&
      text.size() <= kMaxDisplayedRequestLength) {
    const auto prompt = std::make_shared<PendingPrompt>();
    prompt->request = text;
    request_prompts_.push_back(prompt);
    send_prompt(proxy_control::PromptForHttpRequest{{request.target, text}});
    co_await prompt->answered.wait();
    if (is_approval(prompt->answer)) co_return;
    if (prompt->answer == PromptAnswer::no) decision.rule += ", and denied at the prompt";
  }
  decision.rule = format_text("{}: {}", method.substr(0, kMaxDisplayedNameLength), decision.rule);
  decision.remedy.resize(std::min(decision.remedy.size(), kMaxDisplayedRequestLength));
  deny_access(url.substr(0, kMaxDisplayedRequestLength), decision);
}

void HostAuthorizer::send_prompt(const proxy_control::ToSupervisor& message) {
  ++open_prompt_count_;
  suspend_deadlines(true);
  supervisor_.send(message);
}

void HostAuthorizer::resolve_prompt(PendingPrompt& prompt, PromptAnswer answer) {
  prompt.answer = answer;
  prompt.answered.set();
  suspend_deadlines(--open_prompt_count_ > 0);
}

void HostAuthorizer::handle_answer(const proxy_control::HttpRequestAnswer& message) {
  const auto position = std::ranges::find(request_prompts_, message.access.request, &PendingPrompt::request);
  if (position == request_prompts_.end()) return;
  resolve_prompt(**position, message.answer);
  request_prompts_.erase(position);
}

void HostAuthorizer::handle_answer(const proxy_control::HostAnswer& message) {
  const auto found = host_prompts_.find(message.access.target.host.name);
  if (found == host_prompts_.end() || found->second->answered.is_set()) return;
  resolve_prompt(*found->second, message.answer);
  // Do not cache this answer: a prompt may become possible later, for example after `fg`.
  if (message.answer == PromptAnswer::unavailable) host_prompts_.erase(found);
}

bool HostAuthorizer::authorize_dns_name(const Host& host) {
  if (rules_.could_allow_host(host, can_prompt_)) return true;
  supervisor_.send(
      Denial{Access::connect, host.name, rules_.check_target({host, kDefaultTargetPort}), current_command});
  return false;
}

bool HostAuthorizer::is_approved(const Host& host) const {
  if (rules_.could_allow_host(host, false)) return true;
  const auto found = host_prompts_.find(host.name);
  return found != host_prompts_.end() && is_approval(found->second->answer);
}

NameCheck HostAuthorizer::make_name_check(const Target& target) {
  return [this, target](std::string_view raw_name, std::string_view where) {
    const auto parsed_host = Host::parse(raw_name);
    if (parsed_host == target.host || target.host.is_local()) return;
    // A client that connects to an IP address, as with curl --resolve, may still name an allowed host.
    // Request rules match on the target, so this is denied if the named host has request rules, which it
    // would bypass.
    if (parsed_host && target.host.address && rules_.check_target({*parsed_host, target.port}).allowed &&
        !rules_.requests().has_rules_for({*parsed_host, target.port}))
      return;
    const std::string display_name =
        parsed_host ? parsed_host->name : escape_unprintable(raw_name.substr(0, kMaxDisplayedNameLength));
    deny_access(target.to_string(),
                make_built_in_denial(RuleId::host_name_mismatch,
                                     format_text("the {} is for another host, \"{}\"", where, display_name),
                                     "connect to that host by its own name"));
  };
}

void HostAuthorizer::deny_access(const std::string& target, const AccessDecision& decision) {
  // Notify the supervisor before the client, so that the report has the denial even if the command exits
  // immediately.
  supervisor_.send(Denial{Access::connect, target, decision, current_command});
  const std::string remedy = decision.remedy.empty() ? "" : "; to allow it, " + decision.remedy;
  throw ProxyError(format_text("blocked {}: {}{}", target, decision.rule, remedy), EACCES);
}

void HostAuthorizer::send_notice(const std::string& line) {
  supervisor_.send(Notice{line, current_command});
}

}  // namespace cordon::proxy
