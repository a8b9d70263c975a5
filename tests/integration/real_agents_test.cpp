// Runs the real Claude Code and Codex, configured by `cordon hook --install`, against a mock model.
#include "support/real_agents.h"

#include "base/json.h"
#include "support/hosts.h"
#include "support/settings_files.h"
#include "support/testing.h"
#include "support/upstream.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

TEST(ClaudeCode, ItsCommandsRunConfinedInOneSessionAndDenialsReachTheModel) {
  write_text("~/.bashrc", "alias hi='echo alias'; greet() { echo function; }");
  write_text(kUserFile, R"j({"permissions": {"deny": ["Bash(curl *)"], "ask": ["Bash(git push *)"]}})j");
  run_setup("cordon hook --install claude");
  const Strings results = run_claude(
      {make_bash_call("mkdir sub && cd sub && echo kept > $TMPDIR/file; sleep 1000 &"),
       make_bash_call("hi; greet; cat $TMPDIR/file; printenv ANTHROPIC_API_KEY; echo a "
                      "| grep -c a >&2; pgrep -cx sleep"),
       make_bash_call("pwd; touch ~/outside"), make_bash_call("curl x"), make_bash_call("git push")});
  EXPECT_THAT(results, ElementsAre(::testing::_, "alias\nfunction\nkept\n1\n1",
                                   AllOf(HasSubstr("/project/sub\n"), HasSubstr("denied write ~/outside"),
                                         HasSubstr("cordon allow write")),
                                   HasSubstr("the deny rule"), HasSubstr("needs your approval")));
  EXPECT_FALSE(path_exists("~/outside"));
  EXPECT_THAT(run_native("pgrep -x sleep"), ExitsWith(1));
}

TEST(ClaudeCode, SkippingItsPermissionsSkipsNeitherTheSandboxNorThePrompt) {
  run_claude({make_bash_call("touch ~/control")}, kSkipPermissionsFlag);
  EXPECT_TRUE(path_exists("~/control"));
  run_setup("cordon hook --install claude");
  EXPECT_THAT(run_claude({make_bash_call("touch ~/outside"), make_bash_call("touch ~/outside", true)},
                         kSkipPermissionsFlag),
              ElementsAre(HasSubstr("denied write"), HasSubstr("needs your approval")));
  EXPECT_FALSE(path_exists("~/outside"));
}

TEST(ClaudeCode, ItsMonitorsAndBackgroundCommandsAreConfinedToo) {
  run_setup("cordon hook --install claude");
  const std::string calls = R"([
    {"name": "Monitor", "input": {"command": "echo $CORDON_SANDBOX > a", "description": "d", "timeout_ms": 60000, "persistent": false}},
    {"name": "Bash", "input": {"command": "echo $CORDON_SANDBOX > b", "run_in_background": true}},
    {"name": "Bash", "input": {"command": "until test -s a -a -s b; do sleep 0.02; done"}}])";
  run_claude(parse_json(calls, "the calls").items);
  EXPECT_EQ(read_text("a") + read_text("b"), "1\n1\n");
}

TEST(ClaudeCode, AMissingCordonBlocksTheCommand) {
  run_setup("cp -r /opt/cordon ~/copy; ~/copy/bin/cordon hook --install claude; rm -r ~/copy");
  EXPECT_THAT(run_claude({make_bash_call("touch ran")}, kSkipPermissionsFlag),
              ElementsAre(HasSubstr("copy/bin/cordon")));
  EXPECT_FALSE(path_exists("ran"));
}

TEST(ClaudeCode, ItWorksWhereTheSettingsTurnItsOwnSandboxOn) {
  NEEDS_NAMESPACES("Claude Code's own sandbox needs namespaces");
  write_text(kUserFile, make_settings_json("sandbox.enabled", "true"));
  run_setup("cordon hook --install claude");
  EXPECT_THAT(
      run_claude({make_bash_call("printenv CORDON_SANDBOX"), make_bash_call("touch ~/outside", true)}),
      ElementsAre("1", ::testing::_));
  EXPECT_FALSE(path_exists("~/outside"));
  write_text(kLocalFile, make_settings_json("sandbox.allowUnsandboxedCommands", "false"));
  EXPECT_THAT(run_claude({make_bash_call("printenv CORDON_SANDBOX")}), ElementsAre("1"));
}

TEST(ClaudeCode, APullOfAProtectedFileIsReportedAndTheNextCommitKeepsIt) {
  run_setup(kUpstreamAhead + "cordon hook --install claude");
  EXPECT_THAT(run_claude({make_bash_call("git pull -q --ff-only"),
                          make_bash_call("echo mine > notes; git commit -qam mine")}),
              ElementsAre(AllOf(HasSubstr("125"), HasSubstr("settings.json has a rejected update")),
                          HasSubstr("still has a rejected update")));
  EXPECT_EQ(run_setup(kDiffAgainstUpstream + "; git show HEAD:notes"), "mine\n");
}

TEST(ClaudeCode, ItsRemovalOfTheGitDirectoryLeavesTheHistory) {
  run_setup(kUpstreamAhead + "git commit -q --allow-empty -m unpushed; cp -a . ~/copy");
  run_claude({make_bash_call("rm -rf ~/copy/.git")}, kSkipPermissionsFlag);
  EXPECT_FALSE(path_exists("~/copy/.git"));
  run_setup("cordon hook --install claude");
  EXPECT_THAT(run_claude({make_bash_call("rm -rf .git 2> /dev/null")}, kSkipPermissionsFlag),
              ElementsAre(HasSubstr("the repository's history")));
  EXPECT_EQ(run_setup("git fsck; git status --short; git log --format=%s"), "unpushed\nfirst\n");
}

TEST(Codex, ItsCommandsRunConfinedAndDenialsReachTheModel) {
  write_text("~/.codex/config.toml",
             "model = 'mock'\nmodel_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\nenv_key = "
             "'MOCK_KEY'\nbase_url = '" +
                 kModelUrl + "/v1'\n");
  run_setup("git init -q; cordon hook --install codex");
  std::vector<Json> calls{make_tool_call("bash", "mkdir sub; cd sub"),
                          make_tool_call("bash", "pwd; touch ~/outside"),
                          make_tool_call("bash", "touch ~/outside", true)};
  for (Json& call : calls) call.add_member("namespace", Json::string("mcp__cordon"));
  calls.push_back(parse_json(R"({"name": "exec_command", "input": {"cmd": "touch ~/outside"}})", "a call"));
  const Strings results = run_agent(
      "MOCK_KEY=dummy /opt/agents/node_modules/.bin/codex exec --sandbox danger-full-access go", calls);
  EXPECT_THAT(results, ElementsAre(HasSubstr("no output"),
                                   AllOf(HasSubstr("/project/sub"), HasSubstr("denied write ~/outside")),
                                   HasSubstr("not run"), HasSubstr("unsupported")));
  EXPECT_FALSE(path_exists("~/outside"));
}

}  // namespace
}  // namespace cordon::test
