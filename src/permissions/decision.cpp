#include "permissions/decision.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "permissions/bash_rules.h"
#include "permissions/known_commands.h"
#include "policy/env/variable_rules.h"
#include "shell/script_builder.h"

namespace cordon {
namespace {

std::string format_rule_with_origin(const Setting& rule) {
  return format_text("{} ({})", rule.text(), rule.origin().describe());
}

// Returns `command` in backquotes, truncated for use in a message.
std::string quote_command(const SimpleCommand& command) {
  constexpr size_t kMaxLength = 60;
  Strings words;
  for (const Word& word : command.assignments) words.push_back(word.source);
  for (const Word& word : command.words) words.push_back(word.source);
  for (const Word& word : command.outputs) words.push_back("> " + word.source);
  const std::string text = words.empty() ? "<" : join(words, " ");
  return format_text("`{}{}`", text.substr(0, kMaxLength), text.size() > kMaxLength ? "..." : "");
}

std::string suggest_allow_rule(const SimpleCommand& command) {
  if (command.words.empty() || !command.assignments.empty()) return "a rule for it";
  std::string start = command.words[0].source;
  if (command.words.size() > 1 && is_identifier(command.words[1].source))
    start += " " + command.words[1].source;
  return format_text("\"Bash({} *)\"", start);
}

// Returns the first hidden variable that `line` may expand, or "". Over-approximates, because quoting is
// ignored.
std::string_view find_hidden_variable(std::string_view line, const VariableRules& variables) {
  for (size_t index = line.find('$'); index != std::string_view::npos; index = line.find('$', index + 1)) {
    const std::string_view rest = line.substr(std::min(line.find_first_not_of("{#", index + 1), line.size()));
    const std::string_view name = rest.substr(0, get_identifier_length(rest));
    if (!name.empty() && variables.is_hidden(name)) return name;
  }
  return {};
}

class PermissionEvaluator {
 public:
  PermissionEvaluator(const Config& config, const BashRequest& request)
      : config_(config),
        request_(request),
        script_(split_script(request.line)),
        permission_mode_(config.permissions.get_mode()),
        deny_rules_(config, BashRuleList::deny),
        ask_rules_(config, BashRuleList::ask) {}

  BashDecision evaluate() {
    execution_mode_ = select_execution_mode();
    BashDecision decision = apply_rules();
    if (const auto cause = config_.permissions.explain_disabled_prompts();
        decision.action == PermissionAction::ask && !cause.empty()) {
      decision.action = PermissionAction::deny;
      decision.reason += format_text(", and {}", cause);
    }
    if (decision.action != PermissionAction::deny) {
      for (const std::string& explanation : mode_explanations_) decision.reason += "; " + explanation;
    }
    return decision;
  }

 private:
  BashDecision make_decision(PermissionAction action, std::string reason, std::string remedy = "") const {
    return {action, execution_mode_, std::move(reason), std::move(remedy), missed_exclusion_};
  }

  bool is_confined() const { return execution_mode_ == ExecutionMode::confined; }

  ExecutionMode select_execution_mode() {
    if (!config_.sandbox.is_enabled() || !request_.sandbox_can_start) {
      mode_explanations_.emplace_back(request_.sandbox_can_start ? "the sandbox is turned off"
                                                                 : "no sandbox can start here");
      return ExecutionMode::no_sandbox;
    }
    if (request_.requests_unsandboxed) {
      if (config_.permissions.allows_unsandboxed_commands()) return ExecutionMode::retry;
      mode_explanations_.emplace_back("it stays in the sandbox, as allowUnsandboxedCommands is false");
    }
    return is_excluded() ? ExecutionMode::excluded : ExecutionMode::confined;
  }

  bool is_excluded() {
    const BashRules exclusions(config_, BashRuleList::exclusions);
    const Setting* rule = nullptr;
    const SimpleCommand* unlisted = nullptr;
    for (const SimpleCommand& command : script_.commands) {
      if (command.role != SimpleCommand::Role::direct) continue;
      const Setting* match = exclusions.find_allow_match(command);
      if (rule == nullptr) rule = match;
      if (unlisted == nullptr && match == nullptr) unlisted = &command;
    }
    if (rule == nullptr) {
      record_bare_exclusion(exclusions);
      return false;
    }
    const std::string blocker =
        unlisted != nullptr ? quote_command(*unlisted) + " is not excluded" : find_exclusion_blocker();
    if (!blocker.empty()) {
      missed_exclusion_ =
          format_text("the exclusion {} does not apply: {}", format_rule_with_origin(*rule), blocker);
    }
    mode_explanations_.push_back(blocker.empty() ? "excludedCommands has " + format_rule_with_origin(*rule)
                                                 : missed_exclusion_);
    return blocker.empty();
  }

  // Explains a common mistake: listing "docker" where "docker *" is meant.
  void record_bare_exclusion(const BashRules& exclusions) {
    for (const SimpleCommand& command : script_.commands) {
      const Setting* rule =
          command.words.size() > 1 ? exclusions.find_exact_match(command.program_name()) : nullptr;
      if (rule == nullptr) continue;
      missed_exclusion_ = format_text("the exclusion {} matches only the bare command, unlike \"{} *\"",
                                      format_rule_with_origin(*rule), rule->text());
      return mode_explanations_.push_back(missed_exclusion_);
    }
  }

  std::string find_exclusion_blocker() const {
    if (!script_.unsupported_reason.empty()) return "the line has " + script_.unsupported_reason;
    if (script_.has_redirection) return "the line has a redirection";
    if (script_.has_substitution) return "the line has a substitution";
    if (script_.defines_names) return "the line sets a variable or a function";
    if (has_directory_change(script_)) return "the line changes directory";
    const auto writable_program = request_.find_writable_program(script_);
    return writable_program ? "a sandboxed command could have written " + *writable_program : "";
  }

  BashDecision apply_rules() const {
    const Setting* deny_rule = deny_rules_.match_all_rule();
    if (deny_rule == nullptr) deny_rule = deny_rules_.find_deny_match(request_.line, script_);
    if (deny_rule == nullptr) deny_rule = deny_rules_.find_argument_match(request_.arguments);
    if (deny_rule == nullptr && execution_mode_ == ExecutionMode::retry)
      deny_rule = deny_rules_.find_argument_match({{"dangerouslyDisableSandbox", "true"}});
    if (deny_rule != nullptr)
      return make_decision(PermissionAction::deny,
                           "the deny rule " + format_rule_with_origin(*deny_rule) + " matches");
    if (auto mandatory_prompt = find_mandatory_prompt()) return *mandatory_prompt;
    if (execution_mode_ == ExecutionMode::retry)
      return make_decision(PermissionAction::ask, "running outside the sandbox always needs approval");
    if (is_confined() && config_.permissions.auto_allows_confined_commands() &&
        permission_mode_ != PermissionMode::plan) {
      return make_decision(PermissionAction::allow, "sandboxed commands are allowed in auto-allow mode");
    }
    if (const Setting* rule = ask_rules_.match_all_rule()) return make_ask_decision(*rule);
    BashDecision regular = apply_regular_flow();
    if (regular.action == PermissionAction::ask && permission_mode_ == PermissionMode::bypass_permissions) {
      return make_decision(PermissionAction::allow, "defaultMode is bypassPermissions");
    }
    return regular;
  }

  BashDecision make_ask_decision(const Setting& rule) const {
    return make_decision(PermissionAction::ask, "the ask rule " + format_rule_with_origin(rule) + " matches");
  }

  // Returns a prompt that no permission mode and no allow rule can skip, if one applies.
  std::optional<BashDecision> find_mandatory_prompt() const {
    if (const Setting* rule = ask_rules_.find_deny_match(request_.line, script_))
      return make_ask_decision(*rule);
    if (const Setting* rule = ask_rules_.find_argument_match(request_.arguments))
      return make_ask_decision(*rule);
    if (const auto directory = find_critical_removal(script_, config_.directories)) {
      return make_decision(PermissionAction::ask, "it removes " + *directory + " or everything in it");
    }
    if (const auto command = std::ranges::find_if(script_.commands, can_change_sandbox);
        execution_mode_ == ExecutionMode::excluded && command != script_.commands.end()) {
      return make_decision(PermissionAction::ask,
                           quote_command(*command) + " could widen the sandbox from outside");
    }
    for (const BashRules* rules : {&deny_rules_, &ask_rules_}) {
      if (const Setting* rule = rules->find_unchecked_rule(request_.line, script_, is_confined())) {
        return make_decision(PermissionAction::ask,
                             format_text("the rule {} cannot be checked: the line has {}",
                                         format_rule_with_origin(*rule), script_.unsupported_reason),
                             "simplify the command line");
      }
      if (const Setting* rule = rules->find_possible_match(script_)) {
        return make_decision(PermissionAction::ask,
                             "an expansion could make it match " + format_rule_with_origin(*rule),
                             "use literal arguments");
      }
    }
    return std::nullopt;
  }

  BashDecision apply_regular_flow() const {
    if (!script_.unsupported_reason.empty()) {
      return make_decision(PermissionAction::ask,
                           "no allow rule can match: the line has " + script_.unsupported_reason,
                           "simplify the command line");
    }
    const BashRules allow(config_, BashRuleList::allow);
    const Setting* rule =
        allow.match_all_rule() != nullptr ? allow.match_all_rule() : allow.find_exact_match(request_.line);
    if (rule != nullptr)
      return make_decision(PermissionAction::allow,
                           "the allow rule " + format_rule_with_origin(*rule) + " matches");

    // Outside the sandbox no variable is hidden, and any program could echo the value in an error message.
    if (execution_mode_ == ExecutionMode::excluded) {
      if (const auto name = find_hidden_variable(request_.line, VariableRules(config_)); !name.empty()) {
        return make_decision(PermissionAction::ask,
                             format_text("it passes the hidden variable {} to an excluded command", name),
                             format_text("ask the user to run `cordon allow env {}`", name));
      }
    }

    const bool accepts_edits =
        permission_mode_ == PermissionMode::accept_edits && !has_directory_change(script_);
    bool has_edits = false;
    for (const SimpleCommand& command : script_.commands) {
      if (command.role != SimpleCommand::Role::direct) continue;
      const Setting* match =
          command.words.empty() && command.assignments.empty() ? nullptr : allow.find_allow_match(command);
      const bool is_edit = accepts_edits && is_project_edit(command, config_.directories, is_confined());
      if (match == nullptr && !is_edit && !is_implicitly_allowed(command)) {
        return make_decision(PermissionAction::ask, "no allow rule matches " + quote_command(command),
                             format_text("add {} to permissions.allow", suggest_allow_rule(command)));
      }
      // In the sandbox, a command that an allow rule matches may redirect to any writable path.
      if (!(is_confined() && match != nullptr) && !has_safe_redirections(command, accepts_edits)) {
        return make_decision(PermissionAction::ask, quote_command(command) + " redirects to or from a file",
                             "add the whole line to permissions.allow, as Bash(LINE)");
      }
      if (rule == nullptr) rule = match;
      has_edits |= is_edit || !command.outputs.empty();
    }
    if (rule != nullptr)
      return make_decision(PermissionAction::allow,
                           "the allow rule " + format_rule_with_origin(*rule) + " matches");
    return make_decision(PermissionAction::allow, has_edits ? "defaultMode is acceptEdits" : "it only reads");
  }

  bool is_implicitly_allowed(const SimpleCommand& command) const {
    if (!command.words.empty()) return is_confined() && is_read_only(command);
    return std::all_of(command.assignments.begin(), command.assignments.end(),
                       [](const Word& word) { return is_private_variable(get_assigned_name(word.text)); });
  }

  bool has_safe_redirections(const SimpleCommand& command, bool accepts_edits) const {
    if (command.has_input_file && !is_confined()) return false;
    return std::all_of(command.outputs.begin(), command.outputs.end(), [&](const Word& file) {
      return accepts_edits && is_project_file(file, config_.directories, is_confined());
    });
  }

  const Config config_;
  const BashRequest& request_;
  const Script script_;
  const PermissionMode permission_mode_;
  const BashRules deny_rules_;
  const BashRules ask_rules_;
  ExecutionMode execution_mode_ = ExecutionMode::confined;
  std::string missed_exclusion_;
  Strings mode_explanations_;  // Reasons for the execution mode.
};

}  // namespace

std::string_view get_action_name(PermissionAction action) {
  constexpr std::array kNames{"allow", "ask", "deny"};
  return kNames[static_cast<size_t>(action)];
}

BashDecision decide_bash_request(const Config& config, const BashRequest& request) {
  return PermissionEvaluator(config, request).evaluate();
}

}  // namespace cordon
