// Matches commands against Bash(pattern) rules and excludedCommands.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "settings/config/config.h"
#include "shell/script.h"

namespace cordon {

// In `pattern`, `*` matches any text; a final " *" or ":*" also matches the command without arguments.
bool matches_pattern(std::string_view pattern, std::string_view text);

// The names and values of a tool call's scalar arguments, other than the command.
using ToolArguments = std::vector<std::pair<std::string, std::string>>;

// The patterns of one list. The settings behind `config` must outlive this object.
class BashRules {
 public:
  BashRules(const Config& config, BashRuleList list);

  // The rule `Bash` or `Bash(*)`, or null.
  const Setting* match_all_rule() const { return match_all_rule_ ? &*match_all_rule_ : nullptr; }

  // For deny and ask rules: returns the first rule that matches `line`, or any normalized form of any command
  // in `script`.
  const Setting* find_deny_match(std::string_view line, const Script& script) const;
  // For deny and ask rules: returns a rule that could match after expansion, as `git $x` may become `git
  // push`.
  const Setting* find_possible_match(const Script& script) const;

  // For deny and ask rules: returns a rule that could match a command that the parser did not find. If
  // `is_confined`, `line` must show evidence of the rule's command; otherwise every rule qualifies.
  const Setting* find_unchecked_rule(std::string_view line, const Script& script, bool is_confined) const;
  // For deny and ask rules: returns a rule of the form Bash(name:value) that matches one of `arguments`.
  const Setting* find_argument_match(const ToolArguments& arguments) const;

  // For allow rules and exclusions: returns a rule that matches `command` as written.
  const Setting* find_allow_match(const SimpleCommand& command) const;
  // For allow rules: returns a rule without wildcards that equals the whole `line`.
  const Setting* find_exact_match(std::string_view line) const;

 private:
  std::optional<Setting> match_all_rule_;
  std::vector<BashRule> rules_;
};

}  // namespace cordon
