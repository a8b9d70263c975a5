#include "policy/net/request_rules.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "net/url_path.h"
#include "policy/entry_rule_id.h"
#include "settings/host_pattern_parser.h"

namespace cordon {
namespace {

constexpr std::string_view kLoopbackHostName = "localhost";

bool matches_across_separators(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

}  // namespace

RequestRules::Pattern::Pattern(std::string_view text, const Setting& source, bool is_grant)
    : host_(parse_request_host(text, source, is_grant)), is_grant_(is_grant) {
  // All loopback names refer to the same server.
  if (const auto host = Host::parse(host_.name); host && host->is_local()) host_.name = kLoopbackHostName;
  text = trim(text);
  const std::string path = to_ascii_lower(percent_decode(text.substr(std::min(text.find('/'), text.size()))));
  for (const std::string_view segment : split(path, '/')) {
    if (segment == "." || segment == "..")
      fail("{}: {} has a dot segment, so it would match nothing", source.origin().describe(),
           source.describe());
    glob_.append("/").append(segment);
  }
  if (glob_.find('?') < glob_.rfind('=') && glob_.rfind('=') != std::string::npos)
    fail("{}: {} has a query, and rules match only paths", source.origin().describe(), source.describe());
  path_ = make_path_pattern({"/", glob_}, source);
}

bool RequestRules::Pattern::matches_target(const Target& target) const {
  if (!host_.matches_port(target.port)) return false;
  if (host_.matches(target.host) || (host_.name == kLoopbackHostName && target.host.is_local())) return true;
  if (is_grant_) return false;
  if (!target.host.address) return host_.matches_across_labels(target.host);
  const Host unwrapped = Host::from_address(target.host.address->unwrap_v4());
  return host_.is_address_wildcard() ? host_.matches_across_labels(unwrapped) : host_.matches(unwrapped);
}

bool RequestRules::Pattern::matches_path(const std::string& path) const {
  if (glob_.empty()) return true;
  const size_t match_length = path_.get_match_length(path);
  if (is_grant_)
    return glob_.find_first_of("*?[{") == std::string::npos ? match_length > 0 : match_length == path.size();
  // Some servers treat an encoded slash as part of its segment, so in a restriction `*` also matches slashes.
  return match_length > 0 || std::ranges::any_of(expand_glob_braces(glob_), [&](const std::string& glob) {
           return matches_across_separators(glob, path) || matches_across_separators(glob + "/*", path);
         });
}

bool RequestRules::Rule::applies_to(const Request& request, const std::string& path) const {
  // A write request also returns a response, so it counts as a read too.
  const bool matches_access =
      effect >= Effect::allow ? is_write_rule || !request.is_write : !is_write_rule || request.is_write;
  const auto matches = [&](const Pattern& candidate) {
    return candidate.matches_target(request.target) && candidate.matches_path(path);
  };
  return matches_access && !matches_nothing && matches(pattern) && std::ranges::none_of(exceptions, matches);
}

bool RequestRules::Rule::has_path_pattern() const {
  return pattern.has_path() || std::ranges::any_of(exceptions, &Pattern::has_path);
}

RequestRules::RequestRules(const Config& config)
    : is_inspecting_(config.network.terminates_tls()),
      are_prompts_disabled_(config.network.find_strict_setting().has_value()),
      is_managed_only_(config.network.allows_only_managed_hosts()),
      uninspected_(config.network.list_uninspected_hosts()),
      fully_allowed_hosts_(config.network.list_fully_allowed_hosts()) {
  for (const RequestSetting& setting : config.network.list_request_rules()) add_rule(setting);
}

void RequestRules::add_rule(const RequestSetting& setting) {
  const Setting& source = setting.source;
  const bool is_grant = setting.effect >= Effect::allow;
  Rule rule{.effect = setting.effect,
            .is_write_rule = setting.is_write_rule,
            .pattern = Pattern(setting.pattern, source, is_grant),
            .decision = {get_rule_id(source), is_grant, source.describe(), source.origin().describe()},
            .file = source.origin().file,
            .matches_nothing = setting.is_unevaluated};
  if (!is_inspecting_) {
    fail("{}: {} needs sandbox.network.tlsTerminate, in your own settings or on the command line",
         source.origin().describe(), source.describe());
  }
  for (const std::string& text : setting.exceptions) rule.exceptions.emplace_back(text, source, true);
  if (!setting.reason.empty()) {
    rule.decision.rule += format_text(": {}", setting.reason);
  } else if (!is_grant) {
    rule.decision.remedy = "remove that entry, or add to its \"unless\"";
  }
  rules_.push_back(std::move(rule));
}

bool RequestRules::should_inspect(const Target& target) const {
  return is_inspecting_ && std::ranges::none_of(uninspected_, [&](const HostPattern& candidate) {
           return candidate.matches(target);
         });
}

const RequestRules::Rule* RequestRules::find_first_rule(const Target& target) const {
  const auto found =
      std::ranges::find_if(rules_, [&](const Rule& rule) { return rule.pattern.matches_target(target); });
  return found == rules_.end() ? nullptr : &*found;
}

std::optional<AccessDecision> RequestRules::find_tunnel_denial(const Target& target) const {
  const Rule* rule = find_first_rule(target);
  if (rule == nullptr) return std::nullopt;
  return AccessDecision{RuleId::uninspectable_tunnel, false,
                        "its requests cannot be inspected, and it has the rule " + rule->decision.rule,
                        rule->decision.origin,
                        should_inspect(target) ? "use HTTP or HTTPS, or restrict that host's rules to a port"
                                               : "remove the host from tlsTerminate.excludeDomains"};
}

HostAccessDecision RequestRules::check_request(const Request& request) const {
  std::vector<const Rule*> target_rules;
  for (const Rule& rule : rules_) {
    if (rule.pattern.matches_target(request.target)) target_rules.push_back(&rule);
  }
  const Strings interpretations = std::ranges::any_of(target_rules, &Rule::has_path_pattern)
                                      ? get_path_interpretations(request.path)
                                      : Strings{"/"};
  if (interpretations.empty()) {
    return {make_built_in_denial(RuleId::ambiguous_request_path,
                                 "servers could interpret its path in different ways",
                                 "send it without dot segments, backslashes or ambiguous percent-encoding")};
  }
  const auto find_rule = [&](Effect effect, const std::string& path) -> const Rule* {
    const auto found = std::ranges::find_if(target_rules, [&](const Rule* rule) {
      return rule->effect == effect && rule->applies_to(request, path);
    });
    return found == target_rules.end() ? nullptr : *found;
  };
  const bool needs_grant = std::ranges::contains(target_rules, Effect::allow, &Rule::effect);
  HostAccessDecision allow_decision{
      {RuleId::default_allow, true, "no request rule denies it", Origin().describe()}};
  bool is_unlisted = false;
  const Rule* ask_rule = nullptr;
  for (const std::string& path : interpretations) {
    if (const Rule* deny = find_rule(Effect::deny, path)) return {deny->decision};
    if (ask_rule == nullptr) ask_rule = find_rule(Effect::ask, path);
    const Rule* grant = find_rule(Effect::allow, path);
    if (grant != nullptr) allow_decision = {grant->decision};
    // Each settings file narrows independently; otherwise an untrusted file could undo another file's
    // restriction.
    const auto excludes_request = [&](const Rule* rule) {
      return rule->effect == Effect::narrow && std::ranges::none_of(target_rules, [&](const Rule* other) {
               return other->effect == Effect::narrow && other->file == rule->file &&
                      other->applies_to(request, path);
             });
    };
    is_unlisted |= needs_grant ? grant == nullptr : std::ranges::any_of(target_rules, excludes_request);
  }
  is_unlisted &= std::ranges::none_of(fully_allowed_hosts_,
                                      [&](const HostPattern& host) { return host.matches(request.target); });
  // When prompts are disabled, an ask rule from a project must not turn a denial into a prompt.
  if (is_unlisted && (are_prompts_disabled_ || ask_rule == nullptr)) return deny_unlisted(request);
  return ask_rule != nullptr ? HostAccessDecision{ask_rule->decision, true} : allow_decision;
}

HostAccessDecision RequestRules::deny_unlisted(const Request& request) const {
  const std::string_view key_name = request.is_write ? "allowWrite" : "allowRead";
  return {make_built_in_denial(
              RuleId::unlisted_request, format_text("not in network.{}", key_name),
              format_text("{} \"{}{}\" to sandbox.network.{}",
                          is_managed_only_ ? "ask an administrator to add" : "add", request.target.host.name,
                          request.path == "/" ? "" : request.path, key_name)),
          !are_prompts_disabled_};
}

}  // namespace cordon
