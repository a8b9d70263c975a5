#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/paths.h"
#include "cli/grant_kinds.h"
#include "cli/subcommands.h"
#include "doctor/risks.h"
#include "policy/build_policy.h"
#include "policy/remedies.h"
#include "session/client.h"
#include "settings/base_directories.h"
#include "settings/edit.h"
#include "settings/grants.h"

namespace cordon {
namespace {

constexpr int kNoEffectStatus = 1;

// The result of evaluating a grant before it is saved.
struct GrantPlan {
  std::vector<Entry> entries;
  Settings settings;     // The settings with `entries`.
  std::string obstacle;  // Why the access would stay denied, or "".
  std::string advice;
};

class AllowCommand {
 public:
  explicit AllowCommand(const CommandLine& command_line)
      : policy_(build_policy(load_settings(find_base_directories(), {}))),
        directories_(policy_.settings.directories),
        kind_(*command_line.grant_kind),
        source_(command_line.grant_source),
        target_(kind_.parse_target(policy_, command_line.target, command_line.is_glob)) {}

  int grant_access() const {
    if (!target_.writable_symlink.empty()) {
      fail(
          "nothing was granted: {} is a symlink that a command could have created; if you mean its target, "
          "name {}",
          abbreviate_home(target_.writable_symlink, directories_.home),
          quote_path_for_shell(target_.resolved, directories_.home));
    }
    const GrantPlan plan = plan_grant(source_);
    if (!plan.obstacle.empty()) {
      const bool works_for_user = source_ != Source::user && plan_grant(Source::user).obstacle.empty();
      const std::string advice =
          works_for_user ? "`--scope user` can grant it, for all your projects" : plan.advice;
      print_error(
          format_text("nothing was granted: {}{}{}", plan.obstacle, advice.empty() ? "" : "; ", advice));
      return kNoEffectStatus;
    }
    if (!(is_for_sessions() ? grant_to_sessions(plan) : save_grants(plan))) return kNoEffectStatus;
    const std::vector<Finding> known_risks = find_risky_grants(policy_);
    for (const Finding& risk : find_risky_grants(build_policy(plan.settings))) {
      if (!std::ranges::contains(known_risks, risk.detail, &Finding::detail))
        print_error("warning: " + risk.detail);
    }
    return 0;
  }

  int revoke_access() const {
    bool has_revoked = false;
    for (const GrantKind* kind = &kind_; kind != nullptr; kind = find_grant_kind(kind->prerequisite)) {
      const Entry entry = make_entry(*kind, source_);
      // A prerequisite is revoked only along with the grant that may have added it.
      if (!(is_for_sessions() ? revoke_from_sessions(entry) : revoke_from_file(entry))) break;
      has_revoked = true;
    }
    if (!has_revoked) {
      print_error(format_text("nothing was revoked: there is no {} in {}",
                              make_entry(kind_, source_).describe(),
                              is_for_sessions() ? "this project's sessions" : describe_file()));
    }
    if (const AccessDecision decision = check_saved_settings(); decision.allowed)
      print_line(format_text("The access is still allowed: {} ({}).", decision.rule, decision.origin));
    return has_revoked ? 0 : kNoEffectStatus;
  }

 private:
  bool is_for_sessions() const { return source_ == Source::command_line; }

  std::string describe_file() const {
    return abbreviate_home(get_editable_file(directories_, source_), directories_.home);
  }

  Entry make_entry(const GrantKind& kind, Source source) const {
    return {kind.key,
            target_.value,
            {source, source == Source::command_line ? session::kGrantOrigin
                                                    : get_editable_file(directories_, source)}};
  }

  static session::Grant to_session_grant(const Entry& entry) {
    return {std::string(get_key_info(entry.key).name), entry.value};
  }

  AccessDecision check_saved_settings() const {
    return kind_.check_access(build_policy(load_settings(directories_, {})), target_.resolved);
  }

  GrantPlan plan_grant(Source source) const {
    GrantPlan plan{.settings = policy_.settings};
    for (const GrantKind* kind = &kind_; kind != nullptr;) {
      plan.entries.push_back(make_entry(*kind, source));
      for (const auto& [entry, reason] : add_grants(plan.settings, {plan.entries.back()})) {
        plan.obstacle =
            format_text("{} would be ignored: {}", entry.describe(), describe_ignore_reason(reason));
        plan.advice = reason == IgnoredEntry::Reason::locked ? "ask your administrator" : "";
        return plan;
      }
      const Policy policy = build_policy(plan.settings);
      const AccessDecision decision = kind_.check_access(policy, target_.resolved);
      plan.obstacle = decision.allowed ? ""
                                       : format_text("the access would stay denied: {} ({})", decision.rule,
                                                     decision.origin);
      plan.advice = decision.remedy.contains("`cordon allow ") ? "" : decision.remedy;
      kind = find_grant_kind(kind->prerequisite);
      if (kind != nullptr && kind->check_access(policy, target_.resolved).allowed) break;
    }
    return plan;
  }

  bool save_grants(const GrantPlan& plan) const {
    for (const Entry& entry : plan.entries) {
      print_line(format_text(
          "{} {} in {}.", save_grant(directories_, entry, target_.resolved) ? "Granted" : "Already granted:",
          entry.describe(), describe_file()));
    }
    // The plan cannot foresee that a file which git has changed inside a sandbox accepts no new grant.
    const Settings saved = load_settings(directories_, {});
    const auto is_in_effect = [&](const Entry& entry) {
      return std::ranges::contains(saved.find_all(entry.key), entry.value, &Entry::value);
    };
    if (std::ranges::all_of(plan.entries, is_in_effect)) return true;
    print_error("the grant is saved, but has no effect yet");
    for (const std::string& notice : get_settings_notices(saved)) print_error(notice);
    return false;
  }

  bool grant_to_sessions(const GrantPlan& plan) const {
    session::UpdateGrants request{};
    for (const Entry& entry : plan.entries) request.added.push_back(to_session_grant(entry));
    const size_t session_count = update_session_grants(directories_.project, request);
    if (session_count == 0) {
      print_error(format_text("nothing was granted: no session is running in {}; use `--scope project`",
                              abbreviate_home(directories_.project, directories_.home)));
      return false;
    }
    for (const Entry& entry : plan.entries) print_session_change("Granted", entry, session_count);
    return true;
  }

  bool revoke_from_sessions(const Entry& entry) const {
    const size_t session_count =
        update_session_grants(directories_.project, {.removed = {to_session_grant(entry)}});
    if (session_count > 0) print_session_change("Revoked", entry, session_count);
    return session_count > 0;
  }

  static void print_session_change(std::string_view verb, const Entry& entry, size_t session_count) {
    print_line(format_text("{} {} in {} session{}, from the next command on.", verb, entry.describe(),
                           session_count, session_count == 1 ? "" : "s"));
  }

  bool revoke_from_file(const Entry& entry) const {
    if (!remove_grant(directories_, entry)) return false;
    print_line(format_text("Revoked {} in {}.", entry.describe(), describe_file()));
    return true;
  }

  const Policy policy_;
  const BaseDirectories& directories_;
  const GrantKind& kind_;
  const Source source_;
  const GrantTarget target_;
};

}  // namespace

int execute_allow(const CommandLine& command_line) {
  require_outside_sandbox("cordon allow");
  const AllowCommand command(command_line);
  return command_line.revoke ? command.revoke_access() : command.grant_access();
}

}  // namespace cordon
