// Git may switch tracked protected files between trusted versions, meaning those known from outside the
// sandbox.
#include "support/branches.h"
#include "support/mcp_matchers.h"

namespace cordon::test {
namespace {

class Checkout : public testing::TestWithParam<Strings> {
 protected:
  static testing::AssertionResult matches_unsandboxed_git(const std::string& script,
                                                          const std::string& setup_script = "") {
    return matches_unsandboxed(script + "\n" + kPrintWorktreeState, kBranchesSetup + setup_script, GetParam(),
                               kFixedDates);
  }
};

TEST_P(Checkout, SwitchEndsWithTheSameTree) {
  EXPECT_TRUE(matches_unsandboxed_git("git switch -q other"));
  EXPECT_TRUE(matches_unsandboxed_git(
      "git switch -q other; cat .mcp.json; git checkout -q other~; cat .mcp.json; git switch -q main"));
}

TEST_P(Checkout, StashKeepsTheHostsEdit) {
  EXPECT_TRUE(matches_unsandboxed_git("git stash -q; cat .mcp.json pkg/.vscode/tasks.json; git stash pop -q",
                                      "echo edit | tee -a .mcp.json >> pkg/.vscode/tasks.json"));
  EXPECT_TRUE(matches_unsandboxed_git("git stash pop -q stash@{1}",
                                      "echo a >> .mcp.json; git stash -q; echo b >> file; git stash -q"));
}

TEST_P(Checkout, RebaseMergeAndResetEndWithTheSameTree) {
  const std::string diverged = "echo more >> file; git commit -qam more";
  EXPECT_TRUE(matches_unsandboxed_git("git rebase -q main other; git log --format=%h", diverged));
  EXPECT_TRUE(matches_unsandboxed_git(
      "git merge -q --no-edit other; git reset -q --hard HEAD~; git cherry-pick ..other", diverged));
  EXPECT_TRUE(matches_unsandboxed_git(
      "git reset -q --hard other~; git restore -s main .; git diff main other -- .mcp.json | git apply"));
}

TEST_P(Checkout, PatchesEndWithTheSameTree) {
  EXPECT_TRUE(matches_unsandboxed_git("git format-patch --stdout ..other | git am -q; git log --format=%T"));
  EXPECT_TRUE(
      matches_unsandboxed_git("git rebase -q --apply main other", "echo more >> file; git commit -qam more"));
  EXPECT_TRUE(matches_unsandboxed_git("git diff main other | git apply --index; git diff-files --name-only"));
  EXPECT_TRUE(matches_unsandboxed_git(
      "git diff main other -- .mcp.json | git apply; read -r line < .mcp.json; echo $line"));
}

TEST_P(Checkout, StashKeepsANestedUntrackedFile) {
  EXPECT_TRUE(matches_unsandboxed_git("git stash -qu; ls -A pkg; git stash pop -q",
                                      "mkdir pkg/.idea; echo mine > pkg/.idea/a"));
}

TEST_P(Checkout, AFileThatLeftTheIndexIsReplaced) {
  EXPECT_TRUE(matches_unsandboxed_git("git rm -q --cached .mcp.json; git switch -qf other"));
}

INSTANTIATE_TEST_SUITE_P(, Checkout, testing::Values(Strings(), kBrokerAllOpens, Strings{"--session", "a"}),
                         [](const auto& param_info) { return std::to_string(param_info.index); });

TEST(Checkouts, LineEndingsMayBeConverted) {
  EXPECT_TRUE(matches_unsandboxed(
      "git switch -q other; od -c .mcp.json; git status --short",
      kBranchesSetup + "git config core.autocrlf true; echo '.githooks/* -text' > .git/info/attributes"));
}

TEST(Checkouts, VersionsThatTheHostCommitsOrFetchesLaterAreTrusted) {
  for (const Strings& flags : {Strings(), Strings{"--session", "a"}}) {
    reset_project(kBranchesSetup + "rm -rf ~/far; git clone -q . ~/far");
    ASSERT_THAT(run_sandboxed("git commit -q --allow-empty -m inside; sleep 100 > /dev/null 2>&1 &", flags),
                Succeeds());
    run_setup(
        "git switch -qc later; echo later > .mcp.json; git commit -qam later; git switch -q main\n"
        "(cd ~/far; echo far > .mcp.json; git commit -qam far); git fetch -q ~/far main:far; git gc -q");
    EXPECT_THAT(run_sandboxed("git switch -q later; cat .mcp.json; git switch -q far; cat .mcp.json", flags),
                Prints("later\nfar\n"));
  }
}

TEST(Checkouts, ObjectsAreFoundThroughAChainOfAlternates) {
  run_setup(kBranchesSetup + R"sh(
    mkdir -p ~/near/objects/info ~/far; mv .git/objects ~/far; mkdir -p .git/objects/{info,pack}
    echo ../../../near/objects > .git/objects/info/alternates; echo ~/far/objects > ~/near/objects/info/alternates)sh");
  EXPECT_THAT(run_sandboxed("git switch -q other; head -1 .mcp.json"), Prints("one\n"));
}

// Merging two edits of one file produces a new, and therefore untrusted, version.
const std::string kTwoEdits = kBranchesSetup + "sed -i 9s/9/nine/ .mcp.json; git commit -qam nine";
const std::string kMergeCommand = "git merge -q --no-edit other";
const std::string kMergedContents = "one\ntwo\n3\n4\n5\n6\n7\n8\nnine\n";

void run_repair_commands(const Result& result) {
  const std::string marker = "outside the sandbox with: ";
  for (const std::string_view line : split(result.err, '\n')) {
    if (const size_t position = line.find(marker); position != std::string::npos)
      run_setup(std::string(line.substr(position + marker.size())));
  }
}

TEST(Checkouts, WithoutAPromptARejectedUpdateExits125WithARepairCommand) {
  for (const Strings& flags : {Strings{"--quiet"}, Strings{"--session", "a"}}) {
    reset_project(kTwoEdits);
    const Result result = run_sandboxed(kMergeCommand + "; echo status $?", flags);
    EXPECT_THAT(result, AllOf(ExitsWith(125), OutputContains("status 0"),
                              OutputContains(kProject + "/.mcp.json has a rejected update"),
                              OutputContains("install -Dm644 ")));
    EXPECT_EQ(run_setup("git status --short"), " M .mcp.json\n");
    run_repair_commands(result);
    EXPECT_EQ(read_text(".mcp.json") + run_setup("git status --short"), kMergedContents);
    EXPECT_THAT(run_sandboxed("true", flags), Succeeds());
  }
}

TEST(Checkouts, AVersionThatTheIndexLacksIsSavedForTheRepair) {
  run_setup(kBranchesSetup + "sed -i 9s/9/nine/ .mcp.json; git stash -q; git switch -q other");
  const Result result = run_sandboxed("git stash pop");
  EXPECT_THAT(result, ExitsWith(125));
  run_repair_commands(result);
  EXPECT_EQ(read_text(".mcp.json"), kMergedContents);
}

TEST(Checkouts, ARejectedPatchLeavesEachFileUnchangedAndCanBeRepaired) {
  const std::string files = " .vscode/settings.json pkg/.vscode/tasks.json .claude/commands/old.md";
  run_setup(kBranchesSetup + "touch -d yesterday" + files +
            "; git status; cp -a . ~/copy; cd ~/copy; echo new | tee -a" + files + "; git diff > ~/patch");
  const Result result = run_sandboxed("git apply --index ~/patch");
  EXPECT_THAT(result, ExitsWith(125));
  EXPECT_EQ(run_setup("tail -qn1" + files), "9\n9\n9\n");
  run_repair_commands(result);
  EXPECT_EQ(run_setup("tail -qn1" + files + "; git diff"), "new\nnew\nnew\n");
}

TEST(Checkouts, StashingAnUntrackedProtectedFilePrompts) {
  run_setup(kBranchesSetup + "mkdir .idea; echo mine > .idea/a; echo edit >> file");
  Process command(make_sandboxed_argv("git stash -qu"), {.terminal = true});
  ASSERT_TRUE(command.wait_for_output("[y/N]")) << command.get_partial_result();
  EXPECT_EQ(read_text(".idea/a"), "mine\n");
  command.send("y\n");
  EXPECT_THAT(command.finish(), Succeeds());
  EXPECT_EQ(run_setup("git status --short"), "");
  EXPECT_THAT(run_sandboxed("git stash pop -q; cat .idea/a; tail -1 file"), Prints("mine\nedit\n"));
}

TEST(Checkouts, AnUntrustedVersionPromptsWithADiff) {
  for (const Strings& flags : {Strings(), Strings{"--session", "a"}}) {
    for (const std::string answer : {"y\n", "\n", "\x03"}) {
      reset_project(kTwoEdits);
      Process command(make_sandboxed_argv(kMergeCommand, flags), {.terminal = true});
      ASSERT_TRUE(command.wait_for_output("[y/N]")) << command.get_partial_result();
      command.send(answer);
      const Result result = command.finish();
      EXPECT_THAT(result, AllOf(OutputContains(".mcp.json (changed)"), OutputContains("  -1"),
                                OutputContains("  +one")));
      EXPECT_EQ(result.status == 0, answer == "y\n") << result;
      EXPECT_EQ(read_text(".mcp.json") == kMergedContents, answer == "y\n");
    }
  }
}

TEST(Checkouts, TheDiffEscapesControlCharactersAndApprovalPreservesALaterEdit) {
  run_setup(kBranchesSetup);
  Process command(
      make_sandboxed_argv(R"(printf 'diff --git a/.envrc b/.envrc\nnew file mode 100644\n--- /dev/null\n)"
                          R"(+++ b/.envrc\n@@ -0,0 +1 @@\n+bad\033[2Kgood\r\n' | git apply 2> /dev/null)"),
      {.terminal = true});
  ASSERT_TRUE(command.wait_for_output("[y/N]")) << command.get_partial_result();
  write_text(".envrc", "mine");
  command.send("y\n");
  EXPECT_THAT(command.finish(), AllOf(ExitsWith(125), OutputContains("+bad\\x1b[2Kgood\\x0d")));
  EXPECT_EQ(read_text(".envrc"), "mine");
}

TEST(Checkouts, McpPromptsWithTheDiff) {
  run_setup(kTwoEdits);
  EXPECT_THAT(McpClient().call_bash(kMergeCommand),
              AllOf(IsErrorContaining("exit status 125"), TextContains("has a rejected update")));
  for (const std::string answer : {"no", "yes"}) {
    reset_project(kTwoEdits);
    McpClient client({"cordon", "mcp"}, kElicitationCapability);
    client.start_bash(kMergeCommand);
    EXPECT_THAT(client.answer_prompt(answer), HasSubstr("+one"));
    EXPECT_EQ(ToolResult(client.receive()).is_error, answer == "no");
    EXPECT_EQ(read_text(".mcp.json") == kMergedContents, answer == "yes");
  }
}

TEST(Checkouts, AFileUnderADenyRuleIsReportedAsARejectedUpdate) {
  const std::string setup_script =
      kBranchesSetup +
      "git switch -qc plain; echo 2 > file; git commit -qam 2; git switch -q main\n"
      "touch -d yesterday file; git status";
  for (const std::string rule : {"--deny-write", "--deny-read"}) {
    reset_project(setup_script);
    const Result result = run_sandboxed("git switch -q plain", {rule, "file"});
    EXPECT_THAT(result, AllOf(ExitsWith(125), OutputContains("/file has a rejected update")));
    run_repair_commands(result);
    EXPECT_EQ(read_text("file"), "2\n");
  }
}

TEST(Checkouts, AnUntrackedProtectedFileStays) {
  run_setup(kBranchesSetup + "echo {} > .claude/settings.local.json");
  EXPECT_THAT(run_sandboxed("git add -f .claude; git rm -qf .claude/settings.local.json"), ExitsWith(125));
  run_setup("git reset -q");
  EXPECT_THAT(run_sandboxed("git clean -qfdx"), AllOf(ExitsWith(125), OutputContains("if that is intended")));
  EXPECT_TRUE(path_exists(".claude/settings.local.json"));
  EXPECT_THAT(run_native("git clean -qfdx; test ! -e .claude/settings.local.json"), Succeeds());
}

const std::string kPermissiveSettingsBranches = kBranchesSetup + R"sh(
  echo s3cret | tee .env > key; settings=.claude/settings.json
  echo '{"permissions": {"deny": ["Read(./.env)", "Read(./k*)"]}}' > $settings; git commit -qam strict
  git switch -qc loose
  echo '{"permissions": {"deny": ["Read(./k*)"]}, "sandbox": {"filesystem": {"allowRead": ["key"]}}}' > $settings
  git commit -qam loose; git switch -qc none; git rm -q $settings; git commit -qm none; git switch -q main
)sh";

TEST(Checkouts, ASettingsFileThatGitChangesLoosensNothingUntilItIsTrusted) {
  for (const std::string branch : {"loose", "none"}) {
    reset_project(kPermissiveSettingsBranches);
    ASSERT_THAT(run_sandboxed("git switch -q " + branch), Succeeds());
    EXPECT_EQ(run_setup("git status --short -uno"), "");
    EXPECT_THAT(run_sandboxed("cat .env key"),
                AllOf(Fails(), Not(OutputContains("s3cret")),
                      OutputContains("changes that relax the sandbox require `cordon trust`")));
    EXPECT_THAT(run_cordon({"trust"}), OutputContains("dropped "));
    EXPECT_THAT(run_sandboxed("cat .env key"),
                AllOf(Prints("s3cret\ns3cret\n"), Not(OutputContains("cordon: "))));
  }
}

TEST(Checkouts, ADenyThatGitMovesToANarrowerListKeepsItsReach) {
  run_setup("git init -qb main");
  write_text(".claude/settings.json", R"({"sandbox": {"network": {"deniedDomains": ["api*.svc.test"]}}})");
  run_setup("git add .claude; git commit -qm narrow; git switch -qc wide");
  write_text(".claude/settings.json", R"({"sandbox": {"network": {"deny": ["api*.svc.test"]}}})");
  run_setup("git commit -qam wide");
  const Strings why{"why", "--allow-domain", "*.svc.test", "connect", "api.internal.svc.test"};
  ASSERT_THAT(run_sandboxed("git switch -q main"), Succeeds());
  EXPECT_THAT(run_cordon(why), AllOf(ExitsWith(1), OutputContains("before git changed it")));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_THAT(run_cordon(why), Succeeds());
}

TEST(Checkouts, SwitchingBackLeavesNothingToTrust) {
  run_setup(kPermissiveSettingsBranches);
  ASSERT_THAT(run_sandboxed("git switch -q loose"), Succeeds());
  ASSERT_THAT(run_sandboxed("git switch -q main"), Succeeds());
  write_text(".claude/settings.json", "{}");
  EXPECT_THAT(run_sandboxed("cat .env"), AllOf(Prints("s3cret\n"), Not(OutputContains("cordon: "))));
}

TEST(Checkouts, ADenyThatTheHostAddsBetweenTwoChangesIsKeptToo) {
  run_setup(kPermissiveSettingsBranches);
  ASSERT_THAT(run_sandboxed("git switch -q loose"), Succeeds());
  write_text(".claude/settings.json", R"j({"permissions": {"deny": ["Read(./late)"]}})j");
  write_text("late", "s3cret");
  ASSERT_THAT(run_sandboxed("git switch -qf main"), Succeeds());
  EXPECT_TRUE(denies_read("cat late"));
}

TEST(Checkouts, GitWorksWhenTheProvenanceLogCannotBeWritten) {
  run_setup(kBranchesSetup);
  EXPECT_THAT(run_sandboxed("git commit -q --allow-empty -m a", {}, {.env = {"XDG_STATE_HOME=/usr/state"}}),
              Succeeds());
}

}  // namespace
}  // namespace cordon::test
