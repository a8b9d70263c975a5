// Tries to override each managed lock from every lower-ranked source. Each case first shows that the same
// source does set the key without the lock.
#include <algorithm>

#include "settings/locks.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

enum class OverrideSource { option, local, project, user, moved_user };
constexpr std::array kOverrideSources{OverrideSource::option, OverrideSource::local, OverrideSource::project,
                                      OverrideSource::user, OverrideSource::moved_user};

bool is_project_override_source(OverrideSource source) {
  return source == OverrideSource::local || source == OverrideSource::project;
}

struct OverrideAttempt {
  std::string key;
  std::string json;
  std::string effective_key = key;  // The key under which the value takes effect.
};

// Returns the effective values with `attempt` written to `source` only. A project source is trusted before
// `managed` is installed.
Strings get_values_with_override(const OverrideAttempt& attempt, OverrideSource source,
                                 const std::string& managed) {
  const std::string document = make_settings_json(attempt.key, attempt.json);
  write_text(kLocalFile, source == OverrideSource::local ? document : "");
  write_text(kProjectFile, source == OverrideSource::project ? document : "");
  write_text(kUserFile, source == OverrideSource::user ? document : "");
  write_text("~/moved/settings.json", document);
  write_text_as_admin(kManagedFile, "");
  if (is_project_override_source(source)) run_cordon({"trust"});
  write_text_as_admin(kManagedFile, managed);
  return get_effective_values(
      attempt.effective_key, source == OverrideSource::option ? Strings{"--settings", document} : Strings{},
      {.env = source == OverrideSource::moved_user ? Strings{"CLAUDE_CONFIG_DIR=" + kHome + "/moved"}
                                                   : Strings{}});
}

Strings get_baseline_values(const OverrideAttempt& attempt, const std::string& managed) {
  return get_values_with_override({"unrelated", "1", attempt.effective_key}, OverrideSource::user, managed);
}

const KeyInfo& get_key_info_by_name(std::string_view name) {
  return *std::ranges::find(get_all_keys(), name, &KeyInfo::name);
}

void expect_locked(const std::string& managed, const std::vector<OverrideAttempt>& attempts) {
  for (const OverrideAttempt& attempt : attempts) {
    const Strings unlocked_values = get_baseline_values(attempt, "");
    const Strings locked_values = get_baseline_values(attempt, managed);
    const bool is_for_trusted_sources =
        get_key_info_by_name(attempt.key).scope == Scope::trusted || attempt.json == R"("bypassPermissions")";
    for (const OverrideSource source : kOverrideSources) {
      SCOPED_TRACE(attempt.key + " from source " + std::to_string(static_cast<int>(source)));
      EXPECT_EQ(get_values_with_override(attempt, source, "") == unlocked_values,
                is_project_override_source(source) && is_for_trusted_sources);
      EXPECT_EQ(get_values_with_override(attempt, source, managed), locked_values);
    }
  }
}

// Returns a JSON value for `key` that relaxes the sandbox, or "" if there is none.
std::string get_permissive_value(const KeyInfo& key) {
  if (key.scope == Scope::option || key.permissiveness == Permissiveness::never) return "";
  // These keys need tlsTerminate, and still restrict when locked. Requests.* tests them.
  if (key.key == Key::allow_read_requests || key.key == Key::allow_write_requests) return "";
  if (key.key == Key::credential_preset) return R"("none")";
  if (key.key == Key::filesystem_allow) return R"(["/srv"])";
  if (key.key == Key::allow_rules) return R"j(["Bash(curl *)"])j";
  if (key.key == Key::presets) return R"(["npm"])";
  if (key.key == Key::default_mode) return R"("acceptEdits")";
  if (key.type == ValueType::flag) return key.permissiveness == Permissiveness::when_true ? "true" : "false";
  if (key.type == ValueType::text) return R"("http://proxy.test:1")";
  if (key.type == ValueType::texts_by_name) return R"({"*": ["/"]})";
  if (key.type == ValueType::section) return "{}";
  if (key.type == ValueType::port) return "1";
  return key.type == ValueType::ports   ? "[1]"
         : key.type == ValueType::paths ? R"(["/srv"])"
                                        : R"(["a.test"])";
}

const std::string kMandatorySandboxSettings =
    R"({"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}})";

TEST(Lockdown, NoSourceChangesAManagedFlag) {
  for (const KeyInfo& key : get_all_keys()) {
    if (key.type != ValueType::flag || key.scope == Scope::option) continue;
    const std::string name(key.name);
    for (const auto& [managed, lower_rank_value] : {std::pair{"true", "false"}, {"false", "true"}}) {
      // ManagedLocks.SomeRestrictionsOfTheUserHoldAgainstEveryRank tests these exceptions.
      if (overrides_higher_precedence({key.key, lower_rank_value, {Source::user}})) continue;
      for (const OverrideSource source : kOverrideSources) {
        EXPECT_THAT(
            get_values_with_override({name, lower_rank_value}, source, make_settings_json(name, managed)),
            ElementsAre(managed))
            << name;
      }
    }
  }
}

TEST(Lockdown, NoSourceDisablesARequiredSandbox) {
  const std::vector<OverrideAttempt> attempts{{"sandbox.enabled", "false"},
                                              {"sandbox.failIfUnavailable", "false"},
                                              {"sandbox.excludedCommands", R"(["*"])"},
                                              {"sandbox.filesystem.disabled", "true"}};
  expect_locked(kMandatorySandboxSettings, attempts);
  expect_locked(make_settings_json("sandbox.allowUnsandboxedCommands", "false"), attempts);
}

TEST(Lockdown, ManagedDomainsOnly) {
  const std::string domains_key = "sandbox.network.allowedDomains";
  const std::string managed =
      R"({"sandbox": {"network": {"allowManagedDomainsOnly": true, "allowedDomains": ["ours.test"]}}})";
  expect_locked(managed, {{domains_key, R"(["a.test"])"},
                          {"permissions.allow", R"j(["WebFetch(domain:a.test)"])j", domains_key},
                          {"sandbox.network.allowLocalPorts", "[8080]"},
                          {"sandbox.network.allowLocalBinding", "true"},
                          {"sandbox.network.httpProxyPort", "8080"},
                          {"sandbox.network.socksProxyPort", "8080"},
                          {"sandbox.filesystem.disabled", "true"}});
  write_text(kUserFile, "");
  EXPECT_THAT(get_effective_values(domains_key, {"--allow-domain", "a.test"}), ElementsAre("ours.test"));
  EXPECT_THAT(get_effective_values("sandbox.network.allowLocalPorts", {"--allow-port", "1"}), IsEmpty());
  EXPECT_THAT(run_cordon({"config", "--allow-domain", "a.test"}).err,
              HasSubstr("locked by managed settings"));
  EXPECT_THAT(get_effective_values("sandbox.network.deniedDomains", {"--deny-domain", "ours.test"}),
              ElementsAre("ours.test"));
}

TEST(Lockdown, ManagedReadPathsOnly) {
  const std::string allow_read_key = "sandbox.filesystem.allowRead";
  expect_locked(make_settings_json("sandbox.filesystem.allowManagedReadPathsOnly", "true"),
                {{allow_read_key, R"(["~/.aws"])"}, {"sandbox.filesystem.disabled", "true"}});
  EXPECT_THAT(get_effective_values(allow_read_key, {"--allow-read", "~/.aws"}), IsEmpty());
}

TEST(Lockdown, ManagedPermissionRulesOnly) {
  expect_locked(make_settings_json("allowManagedPermissionRulesOnly", "true"),
                {{"permissions.allow", R"j(["Bash(curl *)"])j"},
                 {"permissions.ask", R"j(["Bash(curl *)"])j"},
                 {"permissions.deny", R"j(["Bash(curl *)"])j"},
                 {"permissions.allow", R"j(["Edit(//srv)"])j", "sandbox.filesystem.allowWrite"},
                 {"permissions.allow", R"j(["WebFetch(domain:a.test)"])j", "sandbox.network.allowedDomains"},
                 {"permissions.defaultMode", R"("bypassPermissions")"}});
}

TEST(Lockdown, BypassModeCanBeDisabled) {
  expect_locked(make_settings_json("permissions.disableBypassPermissionsMode", R"("disable")"),
                {{"permissions.defaultMode", R"("bypassPermissions")"}});
}

TEST(Lockdown, OnlyManagedFilesSetTheLocks) {
  for (const KeyInfo& key : get_all_keys()) {
    if (key.scope != Scope::managed) continue;
    for (const OverrideSource source : kOverrideSources) {
      EXPECT_THAT(get_values_with_override({std::string(key.name), "true"}, source, ""), ElementsAre("false"))
          << key.name;
    }
  }
}

TEST(Lockdown, AProjectLosesEveryGrantEvenWhenTrusted) {
  for (const KeyInfo& key : get_all_keys()) {
    const std::string name(key.name);
    const OverrideAttempt attempt{name, get_permissive_value(key),
                                  key.key == Key::additional_directories || key.key == Key::filesystem_allow
                                      ? "sandbox.filesystem.allowWrite"
                                  : key.key == Key::presets || key.key == Key::network_allow
                                      ? "sandbox.network.allowedDomains"
                                      : name};
    if (attempt.json.empty() || attempt.json == key.default_value) continue;
    for (const OverrideSource source : {OverrideSource::local, OverrideSource::project}) {
      EXPECT_EQ(get_values_with_override(attempt, source, "") != get_baseline_values(attempt, ""),
                key.scope == Scope::any)
          << name;
      for (const std::string& managed :
           {kMandatorySandboxSettings,
            make_settings_json("sandbox.network.allowManagedDomainsOnly", "true")}) {
        EXPECT_EQ(get_values_with_override(attempt, source, managed), get_baseline_values(attempt, managed))
            << name;
      }
    }
  }
}

TEST(Lockdown, TheUsersBanOnRetriesCannotBeOverridden) {
  const std::string key = "sandbox.allowUnsandboxedCommands";
  write_text(kUserFile, make_settings_json(key, "false"));
  write_text(kLocalFile, make_settings_json(key, "true"));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_THAT(get_effective_values(key, {"--settings", make_settings_json(key, "true")}),
              ElementsAre("false"));
}

TEST(Lockdown, AnotherHomeDoesNotMoveAManagedDeny) {
  write_text_as_admin(kManagedFile, make_settings_json("sandbox.filesystem.denyRead", R"(["~/vault"])"));
  run_setup("mkdir /tmp/elsewhere");
  EXPECT_THAT(get_effective_values("sandbox.filesystem.denyRead", {}, {.env = {"HOME=/tmp/elsewhere"}}),
              Contains(kHome + "/vault"));
}

TEST(Lockdown, OptionsDoNotOverrideAManagedDeny) {
  write_text("~/vault/key", "dummy");
  const Strings grant_flags{"--allow-read", "~/vault/key", "--allow-write", "~/vault"};
  write_text(kUserFile, make_settings_json("sandbox.filesystem.denyRead", R"(["~/vault"])"));
  EXPECT_THAT(run_sandboxed("cat ~/vault/key", grant_flags), Prints("dummy"));
  write_text_as_admin(kManagedFile, read_text(kUserFile));
  EXPECT_THAT(run_with_events("cat ~/vault/key", grant_flags), IsDeniedBy("deny-read"));
}

TEST(Lockdown, EverySubcommandEnforcesManagedSettings) {
  write_text("~/.srt-settings.json", make_settings_json("filesystem.allowWrite", R"(["."])"));
  const std::vector<Strings> invocations{{"run"}, {"bash"}, {"srt"}, {"run", "--session", "started-before"}};
  const auto run_touch = [](Strings arguments) {
    arguments.insert(arguments.end(), {"-c", "touch file"});
    return run_cordon(arguments);
  };
  for (const Strings& invocation : invocations)
    EXPECT_THAT(run_touch(invocation), Succeeds()) << invocation.back();
  run_setup("rm file");
  write_text_as_admin(kManagedFile, make_settings_json("sandbox.filesystem.denyWrite", R"(["file"])"));
  for (const Strings& invocation : invocations)
    EXPECT_THAT(run_touch(invocation), FailsWithErrno(EACCES)) << invocation.back();
  EXPECT_FALSE(path_exists("file"));
  EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds());
}

TEST(Lockdown, TheBashToolStaysConfined) {
  const Strings retry{"bash", "--dangerously-disable-sandbox", "-c", "touch ~/outside"};
  write_text(kUserFile, R"({"sandbox": {"enabled": false, "excludedCommands": ["touch *"]},
                       "permissions": {"defaultMode": "bypassPermissions"}})");
  write_text_as_admin(kManagedFile, kMandatorySandboxSettings);
  EXPECT_THAT(run_cordon(retry), AllOf(Fails(), OutputContains("allowUnsandboxedCommands is false")));
  EXPECT_FALSE(path_exists("~/outside"));
  write_text_as_admin(kManagedFile, "");
  EXPECT_THAT(run_cordon(retry), Succeeds());
  EXPECT_TRUE(path_exists("~/outside"));
}

}  // namespace
}  // namespace cordon::test
