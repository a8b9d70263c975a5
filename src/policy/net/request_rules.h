// Decides which hosts' TLS is inspected, and which requests to those hosts are allowed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/host_pattern.h"
#include "policy/events.h"
#include "policy/fs/path_pattern.h"

namespace cordon {

struct Request {
  Target target;
  std::string_view path;  // As sent by the client, without the query string.
  bool is_write = false;
};

class RequestRules {
 public:
  // Throws an error that names the entry's origin if a rule is malformed or cannot be enforced.
  explicit RequestRules(const Config& config);

  // Returns whether the proxy decrypts TLS connections to `target`.
  bool should_inspect(const Target& target) const;

  // Returns the denial for an opaque tunnel to `target`, which would bypass its request rules, or nullopt if
  // no rule matches `target`.
  std::optional<AccessDecision> find_tunnel_denial(const Target& target) const;
  bool has_rules_for(const Target& target) const { return find_first_rule(target) != nullptr; }

  // Precedence: deny, ask, allow. Assumes that the host itself is allowed.
  HostAccessDecision check_request(const Request& request) const;

 private:
  // The pattern of a grant is matched strictly, and the pattern of a restriction broadly.
  class Pattern {
   public:
    Pattern(std::string_view text, const Setting& source, bool is_grant);
    bool matches_target(const Target& target) const;
    bool matches_path(const std::string& path) const;
    bool has_path() const { return !glob_.empty(); }

   private:
    HostPattern host_;
    std::string glob_;
    PathPattern path_{"/"};
    bool is_grant_;
  };

  using Effect = RequestEffect;

  struct Rule {
    Effect effect;
    bool is_write_rule;
    Pattern pattern;
    std::vector<Pattern> exceptions;
    AccessDecision decision;
    std::string file;
    bool matches_nothing = false;  // The rule has a condition that cordon cannot evaluate.

    bool applies_to(const Request& request, const std::string& path) const;
    bool has_path_pattern() const;
  };

  void add_rule(const RequestSetting& setting);
  const Rule* find_first_rule(const Target& target) const;
  HostAccessDecision deny_unlisted(const Request& request) const;

  bool is_inspecting_;
  bool are_prompts_disabled_;
  bool is_managed_only_;
  std::vector<HostPattern> uninspected_;
  // Hosts allowed in full by network.allow; its narrower entries do not restrict them.
  std::vector<HostPattern> fully_allowed_hosts_;
  std::vector<Rule> rules_;
};

}  // namespace cordon
