// Settings that `cordon learn` proposes, and network presets.
#include "support/comparisons.h"
#include "support/hosts.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

const std::string kLearnedSettingsFile = ".claude/settings.local.json";

Result run_learn_command(const std::string& script, const Strings& answers) {
  Process command({"cordon", "learn", "-c", script}, {.terminal = true});
  for (const std::string& answer : answers) {
    EXPECT_TRUE(command.wait_for_output("[y/N]")) << command.get_partial_result();
    command.send(answer + "\n");
  }
  return command.finish();
}

Result get_learn_proposals(const std::string& script) {
  Result result = run_native("cordon learn --quiet -c " + quote_shell_word(script + "; false") +
                             " 2>&1 | sed -n 's/^cordon: proposed: //p'");
  EXPECT_FALSE(path_exists(kLearnedSettingsFile));
  return result;
}

TEST(Learn, SavesAfterEachApprovalAndRerunsUntilTheCommandPasses) {
  const WebServer server;
  const std::string script =
      "mkdir -p " + kHome + "/tool && echo a > " + kHome + "/tool/state && curl -fsS svc.test";
  EXPECT_THAT(run_learn_command(script, {"n"}), FailsWithErrno(EROFS));
  EXPECT_FALSE(path_exists(kLearnedSettingsFile));
  EXPECT_THAT(run_learn_command(script, {"y", "y"}), AllOf(Succeeds(), OutputContains("passes now")));
  EXPECT_THAT(read_text(kLearnedSettingsFile), AllOf(HasSubstr("\"~/tool\""), HasSubstr("\"svc.test\"")));
  EXPECT_THAT(run_sandboxed(script), AllOf(Succeeds(), Not(OutputContains("cordon: "))));
}

TEST(Learn, MergesPathsIntoTheirDirectoryUnlessItIsShared) {
  run_setup("mkdir -p ~/data/{a,b} ~/Documents ~/one");
  EXPECT_THAT(
      get_learn_proposals("touch ~/data/a/{1..50} ~/data/b/1 ~/Documents/{x,y} ~/one/only ~/top /usr/lib/x"),
      Prints("sandbox.filesystem.allowWrite: \"~/Documents/x\"\nsandbox.filesystem.allowWrite: "
             "\"~/Documents/y\"\n"
             "sandbox.filesystem.allowWrite: \"~/data\"\nsandbox.filesystem.allowWrite: \"~/one/only\"\n"
             "sandbox.filesystem.allowWrite: \"~/top\"\n"));
}

TEST(Learn, ARandomFileNameLeadsToAGrantOfItsDirectory) {
  run_setup("mkdir ~/spool");
  EXPECT_THAT(run_learn_command("mktemp -p ~/spool", {"y", "y"}), Succeeds());
}

TEST(Learn, AProtectedOrSecretPathGetsAWarningAndASeparatePrompt) {
  write_text("~/.aws/credentials", "s3cret");
  write_text("~/.bashrc", "");
  const Result result = run_learn_command(
      "touch ~/plain; cat ~/.aws/credentials; echo >> ~/.bashrc; echo > .envrc", {"y", "n", "n", "n"});
  EXPECT_THAT(result,
              AllOf(Fails(), OutputContains("holds credentials"), OutputContains("change what the host runs"),
                    OutputContains("is protected"), Not(OutputContains("s3cret"))));
  EXPECT_THAT(read_text(kLearnedSettingsFile), AllOf(HasSubstr("~/plain"), Not(HasSubstr(".aws")),
                                                     Not(HasSubstr(".bashrc")), Not(HasSubstr(".envrc"))));
}

TEST(Learn, ANameWithAWildcardGrantsOnlyItself) {
  run_setup("mkdir ~/data");
  EXPECT_THAT(run_learn_command("touch ~/data/'*'", {"y"}), Succeeds());
  EXPECT_TRUE(denies_write("touch ~/data/other", "~/data"));
}

TEST(Learn, LeavesTheUsersOwnDeniesAndProposesPorts) {
  run_setup("git init -q");
  write_text(
      "~/.claude/settings.json",
      R"({"sandbox": {"filesystem": {"denyWrite": ["~/kept"]}, "network": {"deniedDomains": ["svc.test"]}}})");
  EXPECT_THAT(get_learn_proposals("touch ~/kept .git/hooks/pre-push; curl svc.test"), Prints(""));
  EXPECT_THAT(get_learn_proposals("curl --noproxy '' localhost:5000"),
              Prints("sandbox.network.allowLocalPorts: 5000\n"));
  write_text("~/.claude/settings.json",
             R"({"sandbox": {"network": {"deniedResolvedAddresses": ["127.0.0.0/8"]}}})");
  EXPECT_THAT(get_learn_proposals("curl --noproxy '' localhost:5000"), Prints(""));
}

TEST(Learn, ProposesAPathInTmpOnlyWhereItIsDenied) {
  if (host_has_namespaces()) {
    EXPECT_THAT(get_learn_proposals("touch /tmp/x"), Prints(""));
  } else {
    EXPECT_THAT(get_learn_proposals("touch /tmp/x"),
                AllOf(OutputContains("allowWrite: \"/tmp/x\""), OutputContains("prefer $TMPDIR")));
    EXPECT_THAT(run_learn_command("touch /tmp/x", {"y"}), Succeeds());
  }
}

TEST(Learn, ProposesAPrivateEntryAsAWhole) {
  write_text("~/.foo/sub/settings", "one");
  write_text("~/.config/bar/sub/settings", "two");
  const std::string script = "cat " + kHome + "/.foo/sub/settings " + kHome + "/.config/bar/sub/settings";
  EXPECT_THAT(run_learn_command(script, {"y", "y"}),
              AllOf(Succeeds(), OutputContains("private data"), OutputContains("onetwo")));
  EXPECT_THAT(read_text(kLearnedSettingsFile),
              AllOf(HasSubstr("\"~/.foo\""), HasSubstr("\"~/.config/bar\"")));
}

TEST(Learn, APathThatHasBecomeASymlinkIsNeitherProposedNorSaved) {
  run_setup("mkdir -p sub/.vscode");
  EXPECT_THAT(get_learn_proposals("touch sub/.vscode/x"), OutputContains("sub/.vscode/x"));
  Process command({"cordon", "learn", "-c", "touch sub/.vscode/x"}, {.terminal = true});
  ASSERT_TRUE(command.wait_for_output("[y/N]"));
  run_setup("ln -s ~ sub/.vscode/x");
  command.send("y\n");
  EXPECT_THAT(command.finish(), AllOf(ExitsWith(125), OutputContains("was not saved")));
  run_setup("rm sub/.vscode/x");
  EXPECT_THAT(
      get_learn_proposals("touch sub/.vscode/x; rm -r sub; mkdir -p sub/.vscode; ln -s ~ sub/.vscode/x"),
      Prints(""));
}

TEST(Learn, AFileInAHostExecutedDirectoryGetsAWarning) {
  run_setup("mkdir -p ~/tools ~/.ssh; touch ~/.profile");
  EXPECT_THAT(get_learn_proposals("touch ~/.profile"), OutputContains("change what the host runs"));
  EXPECT_THAT(run_native("PATH=$PATH:~/tools cordon learn -- touch ~/tools/git"),
              OutputContains("is on PATH"));
  EXPECT_THAT(get_learn_proposals("touch ~/tools/git ~/.ssh/known_hosts"),
              Prints("sandbox.filesystem.allowWrite: \"~/tools/git\"\n"));
}

TEST(Learn, ProposesNothingUnderAManagedLock) {
  EXPECT_THAT(get_learn_proposals("touch ~/a"), OutputContains("~/a"));
  write_text_as_admin("/etc/claude-code/managed-settings.json",
                      R"({"sandbox": {"allowUnsandboxedCommands": false}})");
  EXPECT_THAT(run_learn_command("touch ~/a", {}), AllOf(Fails(), OutputContains("managed settings ignore")));
}

TEST(Presets, NoneIsOnUntilItIsNamed) {
  const Strings why_arguments{"why", "connect", "files.pythonhosted.org"};
  EXPECT_THAT(run_cordon(why_arguments), OutputContains("not in allowedDomains"));
  EXPECT_THAT(run_cordon({"why", "connect", "files.pythonhosted.org", "--preset", "uv"}),
              OutputContains("preset \"uv\""));
  EXPECT_THAT(run_cordon({"why", "connect", "pypi.org:80", "--preset", "uv"}),
              OutputContains("not in allowedDomains"));
  write_text(".claude/settings.json", R"({"sandbox": {"network": {"presets": ["pip"]}}})");
  EXPECT_THAT(run_cordon(why_arguments), OutputContains("not in allowedDomains"));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_THAT(run_cordon({"config"}), OutputContains("pypi.org:443  (preset \"pip\"; project"));
  EXPECT_THAT(run_cordon(why_arguments), Not(OutputContains("not in allowedDomains")));
  write_text_as_admin("/etc/claude-code/managed-settings.json",
                      R"({"sandbox": {"network": {"allowManagedDomainsOnly": true}}})");
  EXPECT_THAT(run_cordon({"why", "connect", "pypi.org", "--preset", "uv"}),
              OutputContains("not in allowedDomains"));
}

TEST(Presets, EachOneStartsAndAnUnknownOneStopsTheRun) {
  for (const char* name : {"npm", "pip", "uv", "cargo", "go", "maven", "GitHub"})
    EXPECT_THAT(run_sandboxed("true", {"--preset", name}), Succeeds());
  EXPECT_THAT(run_sandboxed("true", {"--preset", "nmp"}),
              AllOf(ExitsWith(125), OutputContains("choose from npm")));
}

}  // namespace
}  // namespace cordon::test
