// Runs the real Claude Code with the hook: a required sandbox, auto mode and skills.
#include "support/hosts.h"
#include "support/real_agents.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

// The managed settings that docs/administrators.md recommends.
const std::string kRequiredSandbox =
    R"({"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}})";

TEST(ClaudeCodeSettings, CommandsRunConfinedWhereAnyFileRequiresTheSandbox) {
  for (const std::string& file : {kManagedFile, kUserFile, kProjectFile}) {
    write_text_as_admin(kManagedFile, file == kManagedFile ? kRequiredSandbox : "{}");
    for (const std::string& other_file : {kUserFile, kProjectFile})
      write_text(other_file, other_file == file ? kRequiredSandbox : "{}");
    run_setup("cordon hook --install claude");
    const Strings results =
        run_claude({make_bash_call("echo \"it's $(printenv CORDON_SANDBOX)\" > $TMPDIR/file"),
                    make_bash_call("cat $TMPDIR/file #" + std::string(20'000, 'x')),
                    make_bash_call("touch ~/outside", true), make_bash_call("cd /usr")});
    EXPECT_THAT(results, ElementsAre(::testing::_, "it's 1", HasSubstr("denied write ~/outside"),
                                     HasSubstr("does not persist")))
        << file;
    EXPECT_FALSE(path_exists("~/outside"));
  }
}

TEST(ClaudeCodeSettings, ThePrintedConfigurationWorksUnderEveryManagedLock) {
  write_text_as_admin(kManagedFile, kRequiredSandbox);
  write_text_as_admin("/etc/claude-code/managed-settings.d/locks.json", R"({"allowManagedHooksOnly": true,
      "allowManagedPermissionRulesOnly": true, "sandbox": {"allowManagedExcludedCommandsOnly": true}})");
  write_text_as_admin("/etc/claude-code/managed-settings.d/cordon.json",
                      run_setup("cordon hook --print claude"));
  EXPECT_THAT(run_claude({make_bash_call("printenv CORDON_SANDBOX")}), ElementsAre("1"));
}

TEST(ClaudeCodeSettings, ADenyOfRetriesDoesNotBlockConfinedCommands) {
  write_text(
      kUserFile,
      R"j({"sandbox": {"enabled": true}, "permissions": {"deny": ["Bash(dangerouslyDisableSandbox:true)"]}})j");
  run_setup("cordon hook --install claude");
  EXPECT_THAT(
      run_claude({make_bash_call("printenv CORDON_SANDBOX"), make_bash_call("touch ~/outside", true)}),
      ElementsAre("1", HasSubstr("dangerouslyDisableSandbox")));
  EXPECT_FALSE(path_exists("~/outside"));
}

// The mock model has no classifier, so Claude Code denies any command that reaches auto mode's review.
TEST(ClaudeCodeSettings, InAutoModeItsOwnReviewSeesTheCommandUnlessTheUserChoseAutoAllow) {
  const std::string flags = "--permission-mode auto || true";
  run_setup("cordon hook --install claude");
  EXPECT_THAT(run_claude({make_bash_call("touch ran")}, flags), ElementsAre(HasSubstr("Auto mode")));
  EXPECT_FALSE(path_exists("ran"));
  write_text(kUserFile, make_settings_json("sandbox.autoAllowBashIfSandboxed", "true"));
  run_setup("cordon hook --install claude");
  EXPECT_THAT(run_claude({make_bash_call("printenv CORDON_SANDBOX")}, flags), ElementsAre("1"));
}

TEST(ClaudeCodeSettings, ASkillsInjectedCommandIsRedirectedToTheBashTool) {
  const std::string text =
      "---\ndescription: d\nallowed-tools: Bash\n---\nResult: !`touch ~/outside`\nEnd.\n";
  write_text(".claude/skills/example/SKILL.md", text);
  write_text(".claude/commands/legacy.md", text);
  for (const std::string name : {"example", "legacy"}) {
    const Json call = parse_json(R"({"name": "Skill", "input": {"skill": ")" + name + "\"}}", "the call");
    write_text(kUserFile, "{}");
    run_claude({call}, kSkipPermissionsFlag);
    EXPECT_TRUE(path_exists("~/outside")) << name;
    run_setup("rm -f ~/outside; cordon hook --install claude");
    run_claude({call}, kSkipPermissionsFlag);
    EXPECT_FALSE(path_exists("~/outside")) << name;
    EXPECT_THAT(read_text("/var/tmp/results.txt"),
                AllOf(HasSubstr("run this with the Bash tool first: touch ~/outside"), HasSubstr("End.")));
  }
}

}  // namespace
}  // namespace cordon::test
