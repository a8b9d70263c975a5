// A cloned repository must not relax its own sandbox.
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

TEST(Trust, GrantsWaitForItAndAgainWhenTheyChange) {
  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["a.test"])"));
  EXPECT_THAT(get_effective_values(kAllowedDomains), IsEmpty());
  EXPECT_THAT(run_cordon({"config"}).err, HasSubstr("1 grant not yet trusted"));

  EXPECT_THAT(run_cordon({"trust"}), AllOf(Succeeds(), OutputContains("a.test")));
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("a.test"));
  EXPECT_EQ(run_cordon({"config"}).err, "");

  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["a.test", "b.test"])"));
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("a.test"));

  EXPECT_THAT(run_cordon({"trust", "--revoke"}), Succeeds());
  EXPECT_THAT(get_effective_values(kAllowedDomains), IsEmpty());
}

TEST(Trust, BelongsToOneProjectAndLeavesNothingInIt) {
  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["a.test"])"));
  write_text("~/other/" + kProjectFile, read_text(kProjectFile));
  const std::string before = snapshot_tree(".");
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_EQ(snapshot_tree("."), before);
  EXPECT_THAT(get_effective_values(kAllowedDomains, {}, {.cwd = to_absolute_path("~/other")}), IsEmpty());
}

TEST(Trust, ARetargetedSymlinkIsANewGrant) {
  run_setup("mkdir ~/a ~/b; ln -s ~/a out");
  write_text(kProjectFile, make_settings_json(kAllowWrite, R"(["out"])"));
  EXPECT_THAT(get_effective_values(kAllowWrite), IsEmpty());
  EXPECT_THAT(run_cordon({"trust"}), OutputContains(kHome + "/a"));
  EXPECT_THAT(get_effective_values(kAllowWrite), ElementsAre(kHome + "/a"));
  run_setup("ln -sfn ~/b out");
  EXPECT_THAT(get_effective_values(kAllowWrite), IsEmpty());
}

TEST(Trust, GrantsInsideTheProjectNeedNoneUnlessTheyUndoSomething) {
  write_text(kProjectFile, make_settings_json(kAllowWrite, R"(["build", ".vscode", ".v*", "../beside"])"));
  EXPECT_THAT(get_effective_values(kAllowWrite), ElementsAre(kProject + "/build"));

  write_text(kUserFile, make_settings_json("sandbox.filesystem.denyRead",
                                           R"(["~/", "~/**/*.pem", "~/project/secrets"])"));
  write_text(
      kProjectFile,
      make_settings_json(kAllowRead, R"([".", "src", "key.pem", "*", "secrets/a", "secret?", "~/.ssh"])"));
  EXPECT_THAT(get_effective_values(kAllowRead), ElementsAre(kProject, kProject + "/src"));
}

TEST(Trust, AProjectCannotLoosenTheUsersScalars) {
  const std::vector<std::array<std::string, 3>> cases{
      {"sandbox.autoAllowBashIfSandboxed", "false", "true"},
      {"sandbox.filesystem.privateTmp", "true", "false"},
      {"permissions.defaultMode", R"("plan")", R"("dontAsk")"},
      {"permissions.defaultMode", R"("dontAsk")", R"("default")"},
      {"permissions.defaultMode", R"("default")", R"("acceptEdits")"},
  };
  for (const auto& [key, strict, permissive] : cases) {
    write_text(kUserFile, make_settings_json(key, strict));
    write_text(kProjectFile, "");
    const Strings user_values = get_effective_values(key);
    write_text(kProjectFile, make_settings_json(key, permissive));
    EXPECT_EQ(get_effective_values(key), user_values) << key << permissive;
    ASSERT_THAT(run_cordon({"trust"}), Succeeds());
    EXPECT_NE(get_effective_values(key), user_values) << key << permissive;
  }
}

TEST(Trust, PromptsOnceOnATerminal) {
  const Strings argv{kCordon, "run", "-c", "echo ran"};
  const auto answer_prompt = [&](const char* reply) {
    Process process(argv, {.terminal = true});
    ASSERT_TRUE(process.wait_for_output("Trust them? [y/N]"));
    process.send(reply);
    EXPECT_THAT(process.finish(), AllOf(Succeeds(), OutputContains("a.test"), OutputContains("ran")));
  };
  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["a.test"])"));
  answer_prompt("\n");
  EXPECT_THAT(get_effective_values(kAllowedDomains), IsEmpty());
  EXPECT_THAT(run_program(argv, {.terminal = true}),
              AllOf(Succeeds(), Not(OutputContains("Trust them?")), OutputContains("cordon trust")));

  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["a.test", "b.test"])"));
  answer_prompt("y\n");
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("a.test", "b.test"));
}

TEST(Trust, ApprovalKeepsTheRulesReadFromAPipe) {
  write_text("key", "dummy");
  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["a.test"])"));
  const std::string rules = make_settings_json("sandbox.filesystem.denyRead", R"(["key"])");
  Process process(make_native_argv("cordon run --settings <(echo '" + rules + "') -- cat key"),
                  {.terminal = true});
  ASSERT_TRUE(process.wait_for_output("Trust them? [y/N]"));
  process.send("y\n");
  EXPECT_THAT(process.finish(), AllOf(FailsWithErrno(EACCES), Not(OutputContains("dummy"))));
  EXPECT_THAT(run_sandboxed("cat key"), Prints("dummy"));
}

TEST(Trust, TheRecordHasAVersion) {
  const std::string record_path = "~/.local/state/cordon/projects" + kProject + "/_/trust.json";
  const std::string grants = R"("accepted": [{"key": "sandbox.network.allowedDomains", "value": "a.test"}]})";
  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["a.test"])"));
  write_text(record_path, R"({"format": 1, )" + grants);
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("a.test"));

  write_text(record_path, R"({"format": 2, )" + grants);
  EXPECT_THAT(run_cordon({"config"}), AllOf(ExitsWith(125), OutputContains("cordon trust --revoke")));
  EXPECT_THAT(run_native("cordon trust --revoke && cordon trust"), Succeeds());
  EXPECT_THAT(read_text(record_path), HasSubstr(R"("format": 1)"));
}

TEST(Trust, CannotBeGivenFromInsideTheSandbox) {
  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["a.test"])"));
  EXPECT_THAT(run_sandboxed(kCordon + " trust; echo ended", {"--allow-write", "~"}), OutputContains("ended"));
  EXPECT_THAT(get_effective_values(kAllowedDomains), IsEmpty());
  EXPECT_THAT(run_native(kCordon + " trust"), Succeeds());
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("a.test"));
}

}  // namespace
}  // namespace cordon::test
