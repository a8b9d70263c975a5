// Decides which hosts a sandbox may connect to, and which addresses an allowed name may resolve to.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "net/host_pattern.h"
#include "policy/events.h"
#include "policy/net/request_rules.h"
#include "settings/config/config.h"

namespace cordon {

// Appended to the rule text that `cordon why` shows for a decision with `can_prompt`.
inline constexpr std::string_view kPromptSuffix = ", so cordon prompts on a terminal and denies it otherwise";

class HostRules {
 public:
  // Throws an error that names the entry's origin if a pattern or an address range is malformed.
  explicit HostRules(const Config& config);

  // Precedence: deny, ask, allow. An unlisted host requires a prompt.
  HostAccessDecision check_target(const Target& target) const;

  // Returns whether any port of `host` could be allowed, directly or after a prompt.
  bool could_allow_host(const Host& host, bool can_prompt) const;

  // Checks whether the proxy may connect to `address` for an allowed host name. `local_addresses` are this
  // machine's addresses.
  AccessDecision check_address(const Address& address, uint16_t port,
                               std::span<const Address> local_addresses) const;

  // For `cordon why connect`. The port defaults to 443.
  AccessDecision explain_target(std::string_view host_and_optional_port) const;

  // Returns whether `port` on the sandbox's loopback is forwarded to the host's loopback.
  bool is_local_port(uint16_t port) const { return local_ports_.contains(port); }

  const RequestRules& requests() const { return requests_; }

 private:
  struct Rule {
    RuleId id;
    uint16_t port = 0;  // 0 matches every port.
    std::string text;
    std::string origin;
    std::string reason;

    static Rule from_setting(const Setting& setting);
    AccessDecision to_denial() const;
    AccessDecision to_grant() const { return {id, true, text, origin}; }
  };

  class PatternSet {
   public:
    explicit PatternSet(std::vector<HostSetting> hosts);
    // If `port` is 0, finds a rule for any port. `exact_only` ignores wildcard patterns.
    const Rule* find(const Host& host, uint16_t port, bool exact_only = false) const;
    bool matches_every_port(const Host& host) const;

   private:
    template <typename Predicate>
    const Rule* find_matching(const Host& host, bool exact_only, Predicate predicate) const;

    std::unordered_multimap<std::string, Rule> by_pattern_;  // Patterns of the forms NAME, *.SUFFIX and *.
    std::vector<std::pair<HostPattern, Rule>> inner_wildcards_;
    std::vector<std::pair<HostPattern, Rule>> cross_label_wildcards_;
  };

  HostAccessDecision check_without_ask_rules(const Target& target) const;
  HostAccessDecision check_unlisted(const Target& target) const;

  RequestRules requests_;
  PatternSet allowed_;
  PatternSet prompted_;
  PatternSet denied_;
  std::vector<std::pair<AddressRange, Rule>> denied_ranges_;
  std::unordered_map<uint16_t, Rule> local_ports_;
  std::optional<Rule> no_prompt_rule_;  // The setting that disables prompts, if any.
  bool is_managed_only_ = false;
  std::optional<Rule> external_proxy_;
};

}  // namespace cordon
