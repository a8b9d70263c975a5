// Server-managed settings, and the restrictions that other ranks cannot override.
#include "support/comparisons.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

const std::string kServerSettingsFile = "~/.claude/remote-settings.json";
const std::string kExcludedCommandsKey = "sandbox.excludedCommands";

TEST(ServerManagedSettings, HoldAsManagedSettingsAndCannotBeChangedFromInside) {
  write_text(kUserFile, R"({"sandbox": {"enabled": false, "network": {"allowedDomains": ["mine.test"]}}})");
  write_text(kServerSettingsFile, "{}");
  EXPECT_EQ(get_check_decision("curl a"), "ask unconfined");
  write_text(kServerSettingsFile, R"j({"permissions": {"deny": ["Bash(curl *)"]}, "sandbox": {"enabled": true,
      "network": {"allowManagedDomainsOnly": true, "allowedDomains": ["ours.test"]}}})j");
  EXPECT_EQ(get_check_decision("curl a"), "deny");
  EXPECT_EQ(get_check_decision("make"), "allow confined");
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("ours.test"));
  EXPECT_THAT(run_sandboxed("touch ~/.claude/other", {"--allow-write", "~/.claude"}), Succeeds());
  EXPECT_TRUE(
      denies_write("echo {} > " + kServerSettingsFile, kServerSettingsFile, {"--allow-write", "~/.claude"}));
}

TEST(ServerManagedSettings, ReplaceTheGrantsOfTheFilesUnlessTheyAskToMerge) {
  write_text_as_admin(kManagedFile, R"j({"sandbox": {"network": {"allowedDomains": ["file.test"]}},
                                    "permissions": {"deny": ["Bash(curl *)"]}})j");
  const std::string grant = R"("sandbox": {"network": {"allowedDomains": ["server.test"]}}})";
  write_text(kServerSettingsFile, R"({"managedSourcesBehavior": "first-wins", "model": null})");
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("file.test"));
  write_text(kServerSettingsFile, "{" + grant);
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("server.test"));
  EXPECT_EQ(get_check_decision("curl a"), "deny");
  write_text(kServerSettingsFile, R"({"managedSourcesBehavior": "merge", )" + grant);
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("file.test", "server.test"));
}

TEST(ServerManagedSettings, AForgedCacheOverridesNoLockInTheManagedFiles) {
  write_text(kServerSettingsFile,
             R"({"sandbox": {"enabled": false, "allowUnsandboxedCommands": true, "excludedCommands": ["*"],
      "autoAllowBashIfSandboxed": false, "network": {"allowManagedDomainsOnly": false, "allowedDomains": ["mine.test"]}}})");
  EXPECT_EQ(get_check_decision("ls"), "ask unconfined");
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("mine.test"));
  write_text_as_admin(kManagedFile,
                      R"({"sandbox": {"allowUnsandboxedCommands": false, "autoAllowBashIfSandboxed": true,
      "network": {"allowManagedDomainsOnly": true, "allowedDomains": ["ours.test"]}}})");
  EXPECT_EQ(get_check_decision("make", {"--dangerously-disable-sandbox"}), "ask confined");
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("ours.test"));
}

TEST(ManagedLocks, OnlyManagedExclusionsCount) {
  write_text(kUserFile, make_settings_json(kExcludedCommandsKey, R"(["docker *"])"));
  const Strings flags{"--settings", make_settings_json(kExcludedCommandsKey, R"(["podman *"])")};
  write_text_as_admin(kManagedFile, make_settings_json(kExcludedCommandsKey, R"(["kubectl *"])"));
  EXPECT_THAT(get_effective_values(kExcludedCommandsKey, flags),
              ElementsAre("kubectl *", "podman *", "docker *"));
  write_text_as_admin("/etc/claude-code/managed-settings.d/a.json",
                      make_settings_json("sandbox.allowManagedExcludedCommandsOnly", R"("true")"));
  EXPECT_THAT(get_effective_values(kExcludedCommandsKey, flags), ElementsAre("kubectl *"));
  EXPECT_EQ(get_check_decision("docker ps"), "allow confined");
  EXPECT_EQ(get_check_decision("docker ps", {"--dangerously-disable-sandbox"}), "ask unconfined");
}

TEST(ManagedLocks, EachPinsTheKeysThatWouldUndoIt) {
  const std::vector<std::array<std::string, 4>> cases{
      {"sandbox.filesystem.allowWrite", R"(["/srv"])", "sandbox.filesystem.disabled", "true"},
      {"sandbox.filesystem.ask", R"(["/srv"])", "sandbox.filesystem.disabled", "true"},
      {"sandbox.credentials.preset", R"("standard")", "sandbox.filesystem.disabled", "true"},
      {"sandbox.credentials.preset", R"("standard")", "sandbox.credentials.preset", R"("none")"},
      {"sandbox.network.strictAllowlist", "true", "sandbox.network.allowLocalPorts", "[80]"},
      {"sandbox.network.allowLocalBinding", "false", "sandbox.network.allowLocalPorts", "[80]"},
  };
  for (const auto& [managed_key, managed_value, key, value] : cases) {
    write_text_as_admin(kManagedFile, "");
    const Strings defaults = get_effective_values(key);
    const Strings flags{"--settings", make_settings_json(key, value)};
    EXPECT_NE(get_effective_values(key, flags), defaults) << key;
    write_text_as_admin(kManagedFile, make_settings_json(managed_key, managed_value));
    EXPECT_EQ(get_effective_values(key, flags), defaults) << managed_key;
  }
}

TEST(ManagedLocks, ATrustedProjectLosesTheGrantsThatAnotherSourceRulesOut) {
  const std::vector<std::array<std::string, 3>> cases{
      {make_settings_json("sandbox.allowUnsandboxedCommands", "false"), kExcludedCommandsKey,
       R"(["docker *"])"},
      {make_settings_json("sandbox.network.strictAllowlist", "true"), kAllowedDomains, R"(["a.test"])"},
      {make_settings_json("sandbox.network.strictAllowlist", "true"), "sandbox.network.httpProxyPort",
       "8080"},
      {make_settings_json("sandbox.filesystem.denyRead", R"(["/srv"])"), "sandbox.filesystem.allowRead",
       R"(["/srv/a"])"},
      {make_settings_json("sandbox.filesystem.denyRead", R"(["/srv"])"), "sandbox.filesystem.allowWrite",
       R"(["/srv/a"])"},
      {make_settings_json("permissions.blockReadsOutsideWorkingDirectories", "true"),
       "sandbox.filesystem.allowWrite", R"(["/srv/a"])"},
  };
  for (const auto& [restriction, key, value] : cases) {
    write_text_as_admin(kManagedFile, "");
    write_text(kProjectFile, make_settings_json(key, value));
    ASSERT_THAT(run_cordon({"trust"}), Succeeds());
    EXPECT_THAT(get_effective_values(key), Not(IsEmpty())) << key;
    EXPECT_THAT(get_effective_values(key, {"--settings", restriction}), IsEmpty()) << restriction;
    write_text_as_admin(kManagedFile, restriction);
    EXPECT_THAT(get_effective_values(key), IsEmpty()) << restriction;
  }
}

TEST(ManagedLocks, SomeRestrictionsOfTheUserHoldAgainstEveryRank) {
  for (const auto& [key, strict, permissive] : std::vector<std::array<std::string, 3>>{
           {"permissions.blockReadsOutsideWorkingDirectories", "true", "false"},
           {"permissions.denyInsteadOfPrompting", "true", "false"},
           {"sandbox.network.strictAllowlist", "true", "false"},
           {"sandbox.filesystem.disabled", "false", "true"}}) {
    write_text(kUserFile, "");
    write_text_as_admin(kManagedFile, make_settings_json(key, permissive));
    EXPECT_THAT(get_effective_values(key), ElementsAre(permissive));
    write_text(kUserFile, make_settings_json(key, strict));
    EXPECT_THAT(get_effective_values(key, {"--settings", make_settings_json(key, permissive)}),
                ElementsAre(strict));
  }
}

TEST(ManagedLocks, DenyInsteadOfPromptingTurnsEveryAskIntoADeny) {
  write_text(kProjectFile, make_settings_json("permissions.ask", R"j(["Bash(git push *)"])j"));
  EXPECT_EQ(get_check_decision("git push"), "ask confined");
  write_text(kUserFile, make_settings_json("permissions.denyInsteadOfPrompting", "true"));
  EXPECT_EQ(get_check_decision("git push"), "deny");
  EXPECT_EQ(get_check_decision("make"), "allow confined");
}

TEST(ManagedLocks, APolicyHelperStopsTheRun) {
  write_text_as_admin(kManagedFile, make_settings_json("policyHelper", "null"));
  EXPECT_THAT(run_sandboxed("true"), Succeeds());
  write_text_as_admin(kManagedFile, make_settings_json("policyHelper.path", R"("/usr/local/bin/policy")"));
  EXPECT_THAT(run_sandboxed("true"), AllOf(ExitsWith(125), OutputContains("policyHelper")));
}

}  // namespace
}  // namespace cordon::test
