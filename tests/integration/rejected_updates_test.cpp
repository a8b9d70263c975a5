// A rejected update of a protected file is reported, and no sandboxed commit reverts the upstream change.
#include <sys/mount.h>

#include "base/error.h"
#include "base/format.h"
#include "support/branches.h"
#include "support/comparisons.h"
#include "support/interfaces.h"
#include "support/upstream.h"

namespace cordon::test {
namespace {

const std::string kPullCommand = "git pull -q --ff-only";

class RejectedUpdateThrough : public testing::TestWithParam<Interface> {};

TEST_P(RejectedUpdateThrough, ThePullIsReportedAndTheNextCommitKeepsTheTeammatesChange) {
  run_setup(kUpstreamAhead);
  EXPECT_THAT(run_through(GetParam(), kPullCommand),
              AllOf(ExitsWith(125), OutputContains(".vscode/settings.json")));
  EXPECT_EQ(read_text(".vscode/settings.json") + read_text("file"), "old\nteammate\n");
  EXPECT_THAT(run_through(GetParam(), "true"), AllOf(Succeeds(), Not(OutputContains("settings.json"))));
  EXPECT_THAT(run_through(GetParam(), "echo mine > notes; git add -A; git commit -qam mine"), Succeeds());
  EXPECT_EQ(run_setup(kDiffAgainstUpstream + "; git show HEAD:notes"), "mine\n");

  // Control: unsandboxed git sees the old file contents, so the same commit reverts the change.
  EXPECT_EQ(run_setup("git add -A; git commit -qm revert; " + kDiffAgainstUpstream),
            "D\t.vscode/added.json\nA\t.vscode/removed.json\nM\t.vscode/settings.json\n");
}

INSTANTIATE_TEST_SUITE_P(, RejectedUpdateThrough, testing::ValuesIn(kAllInterfaces),
                         testing::PrintToStringParamName());

TEST(RejectedUpdates, CommitsStashesAndRebasesProceedWithoutTheOldContent) {
  for (const std::string commands :
       {"git commit -qam mine", "git add .; git commit -qm mine", "git commit -qa --amend -m amended",
        "git stash -q; git diff --exit-code HEAD stash -- .vscode; git stash pop -q; git commit -qam mine",
        ("git commit -qam mine; echo more > notes; git rebase -q --autostash -f HEAD~; git commit -qam "
         "more")}) {
    for (const bool is_same_command : {true, false}) {
      reset_project(kUpstreamAhead);
      const std::string script = "set -e; echo mine > notes; " + commands + "; echo done";
      if (!is_same_command) {
        ASSERT_THAT(run_sandboxed(kPullCommand), ExitsWith(125));
      }
      const Result result = run_sandboxed(is_same_command ? kPullCommand + "; " + script : script);
      EXPECT_THAT(result, AllOf(ExitsWith(is_same_command ? 125 : 0), OutputContains("done"),
                                OutputContains("settings.json")))
          << commands;
      EXPECT_EQ(run_setup(kDiffAgainstUpstream), "") << commands;
      EXPECT_EQ(run_setup("git status --short; git ls-files -t | grep -v ^H || true"),
                " D .vscode/added.json\n M .vscode/settings.json\n?? .vscode/removed.json\n")
          << commands;
    }
  }
}

TEST(RejectedUpdates, ACommitOfTheOldContentIsDenied) {
  const std::string stage_old = "git update-index --cacheinfo 100644,$(git hash-object $F),$F; ";
  for (const std::string& commands :
       Strings{stage_old + "git commit -qm revert", stage_old + "git commit -q --amend -m amended",
               stage_old + "git stash -q", "git add -f .vscode/removed.json; git commit -qm back",
               stage_old +
                   "git commit-tree -p HEAD -m revert $(git write-tree) > id; cat id > .git/refs/heads/main",
               ("/usr/bin/python3 -c \"import pygit2; r = pygit2.Repository('.'); r.index.add('$F'); s = "
                "r.default_signature; "
                "r.create_commit('HEAD', s, s, 'revert', r.index.write_tree(), [r.head.target])\"")}) {
    reset_project(kUpstreamAhead);
    ASSERT_THAT(run_sandboxed(kPullCommand), ExitsWith(125));
    const std::string script = "F=.vscode/settings.json; " + commands;
    const std::string refs = run_setup("git for-each-ref");
    EXPECT_THAT(run_sandboxed(script), AllOf(Not(Succeeds()), OutputContains("would undo"))) << commands;
    EXPECT_EQ(run_setup("git for-each-ref"), refs) << commands;
    run_setup(script);
    EXPECT_NE(run_setup("git for-each-ref"), refs) << commands;
  }
}

TEST(RejectedUpdates, AConflictIsNotSilentlyResolvedToTheOldContent) {
  run_setup(kUpstreamAhead + "echo ours > .vscode/settings.json; git commit -qam ours");
  ASSERT_THAT(run_sandboxed("git pull -q --no-rebase"), ExitsWith(125));
  for (const std::string script : {"git add -A && git commit -qm merge", "git commit -qam merge"})
    EXPECT_THAT(run_sandboxed(script), AllOf(Fails(), OutputContains("would undo"))) << script;
  EXPECT_THAT(run_sandboxed("git merge --abort && git status --short"), Prints(""));
}

TEST(RejectedUpdates, AnAlreadyRunningSandboxCannotCommitTheOldContent) {
  run_setup(kUpstreamAhead);
  Process earlier_command(make_sandboxed_argv("echo ready; read; echo mine > notes; git commit -qam mine"));
  ASSERT_TRUE(earlier_command.wait_for_output("ready"));
  ASSERT_THAT(run_sandboxed(kPullCommand), ExitsWith(125));
  EXPECT_THAT(earlier_command.finish(), AllOf(Fails(), OutputContains("would undo")));
  EXPECT_EQ(run_setup(kDiffAgainstUpstream), "");
}

TEST(RejectedUpdates, TheyFollowAProjectOrWorktreeThatMoves) {
  run_setup(kUpstreamAhead + "git worktree add -q a");
  ASSERT_THAT(run_sandboxed("cd a; git pull -q --ff-only origin main"), ExitsWith(125));
  EXPECT_THAT(run_sandboxed("git worktree move a b; cd b; echo mine > notes; git commit -qam mine"),
              Succeeds());
  EXPECT_EQ(run_setup("cd b; " + kDiffAgainstUpstream), "");
  ASSERT_THAT(run_sandboxed(kPullCommand), ExitsWith(125));
  run_setup("mkdir ~/moved; mv .git .vscode file notes ~/moved");
  EXPECT_THAT(run_sandboxed("echo mine > notes; git commit -qam mine", {}, {.cwd = "~/moved"}), Succeeds());
  EXPECT_EQ(run_setup("cd ~/moved; " + kDiffAgainstUpstream), "");
}

TEST(RejectedUpdates, OnceTheUserChangesTheFileGitSeesItAgain) {
  run_setup(kUpstreamAhead);
  ASSERT_THAT(run_sandboxed(kPullCommand), ExitsWith(125));
  run_setup("git restore .vscode; rm .vscode/removed.json; echo edited > .vscode/settings.json");
  EXPECT_THAT(run_sandboxed("git commit -qam edit; git show HEAD:.vscode/settings.json"),
              AllOf(Prints("edited\n"), Not(OutputContains("cordon: "))));
}

TEST(RejectedUpdates, SwitchingBackWithdrawsThem) {
  run_setup(kUpstreamAhead);
  ASSERT_THAT(run_sandboxed("git fetch -q; git switch -qd origin/main"), ExitsWith(125));
  EXPECT_THAT(run_sandboxed("git switch -q main; git status --short"),
              AllOf(Prints(""), Not(OutputContains("cordon: "))));
  EXPECT_THAT(run_sandboxed("git commit -q --allow-empty -m a"),
              AllOf(Succeeds(), Not(OutputContains("cordon: "))));
}

TEST(RejectedUpdates, APatchThatNeverReachedTheIndexBlocksNoCommit) {
  run_setup(kUpstreamAhead + "git -C ~/upstream diff HEAD~ -- .vscode/settings.json > ~/patch");
  ASSERT_THAT(run_sandboxed("git apply ~/patch"), ExitsWith(125));
  EXPECT_THAT(run_sandboxed("echo mine > notes; git commit -qam mine"),
              AllOf(Succeeds(), Not(OutputContains("cordon: "))));
}

TEST(RejectedUpdates, AFileUnderDenyWriteIsNotRevertedEither) {
  run_setup(kUpstreamAhead);
  const Strings flags{"--deny-write", "file"};
  ASSERT_THAT(run_sandboxed("git fetch -q; git switch -qd origin/main", flags), ExitsWith(125));
  EXPECT_THAT(run_sandboxed("echo mine > notes; git commit -qam mine", flags), Succeeds());
  EXPECT_EQ(run_setup("git show HEAD:file HEAD:notes; cat file"), "teammate\nmine\nold\n");
}

TEST(RejectedUpdates, KillingCordonLeavesNoSkipWorktreeBitInTheIndex) {
  run_setup(kUpstreamAhead);
  Process process(make_sandboxed_argv(kPullCommand + "; git status --short; echo ready; read"));
  ASSERT_TRUE(process.wait_for_output("ready"));
  EXPECT_EQ(process.get_partial_result().out, "ready\n");
  process.send_signal(SIGKILL);
  ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  EXPECT_THAT(run_setup("git status --short"), HasSubstr(" M .vscode/settings.json"));
  EXPECT_THAT(run_sandboxed("echo mine > notes; git commit -qam mine"), Succeeds());
  EXPECT_EQ(run_setup(kDiffAgainstUpstream), "");
}

TEST(RejectedUpdates, AVersionTruncatedByAFullDiskIsNotOffered) {
  create_directories(to_absolute_path("~/small"), 0755);
  {
    const ScopedPrivileges privileged;
    const std::string options = format_text("size=1m,uid={},gid={}", getuid(), getgid());
    check_syscall(mount("small", to_absolute_path("~/small").c_str(), "tmpfs", 0, options.c_str()),
                  "mount a small disk");
  }
  const Options options{.cwd = "~/small"};
  run_setup(R"sh(git init -q --template=; echo old > .mcp.json; git add .; git commit -qm old
    git switch -qc other; seq 9000 > .mcp.json; git commit -qam large; git switch -q main
    head -c 20k /dev/zero > spare; cat /dev/zero > filling || rm spare)sh",
            options);
  const Result result = run_sandboxed("git switch -q other", {}, options);
  EXPECT_THAT(result, AllOf(Not(Succeeds()), OutputContains("No space left on device"),
                            Not(OutputContains("install -Dm"))));
  EXPECT_EQ(read_text("~/small/.mcp.json"), "old\n");
  run_setup("rm filling; git switch -qf main", options);
  EXPECT_THAT(run_sandboxed("git switch -q other; tail -1 .mcp.json", {}, options), Prints("9000\n"));
  const ScopedPrivileges privileged;
  umount2(to_absolute_path("~/small").c_str(), MNT_DETACH);
}

// Creates branches that change files before, in and after src/, in index order.
const std::string kSubdirectoryBranches = R"sh(
  git init -q; mkdir -p src/gone; echo old | tee README.md src/{a,gone/b} zebra > /dev/null; ln -s a src/link
  git add .; git commit -qm first
  git switch -qc inner; git rm -qr src/gone; mkdir src/new; echo new | tee src/{a,new/c} > /dev/null
  ln -sf new src/link; git add .; git commit -qm inner
  git switch -qc before; echo new > README.md; git commit -qam before
  git switch -qc after inner; echo new > zebra; git commit -qam after
  git switch -qc added inner; mkdir up; echo new > up/d; git add .; git commit -qm added
  git switch -qc removed inner; git rm -q zebra; git commit -qm removed
  git switch -q main; echo untracked > src/mine
)sh";

TEST(SubdirectoryCheckouts, ACheckoutThatChangesAFileAboveTheWorkingDirectoryHasNoEffect) {
  const std::string show_state = "git rev-parse HEAD; git branch --show-current; " + kPrintWorktreeState;
  for (const std::string command : {"git switch before", "git switch after", "git switch added",
                                    "git switch removed", "git merge after", "git reset --hard after"}) {
    reset_project(kSubdirectoryBranches);
    const std::string before = run_setup(show_state);
    EXPECT_THAT(run_sandboxed(command, {}, {.cwd = "src"}),
                AllOf(Fails(), OutputContains("`cordon allow write ~/project`")))
        << command;
    EXPECT_EQ(run_setup(show_state), before) << command;
    EXPECT_THAT(run_sandboxed(command, {"--allow-write", kProject}, {.cwd = "src"}), Succeeds()) << command;
  }
}

TEST(SubdirectoryCheckouts, ACheckoutWithinTheWorkingDirectoryCompletes) {
  run_setup(kSubdirectoryBranches);
  EXPECT_THAT(run_sandboxed("git switch -q inner; git status --short; ls -A", {}, {.cwd = "src"}),
              AllOf(Prints("?? mine\na\nlink\nmine\nnew\n"), Not(OutputContains("cordon: "))));
}

TEST(SubdirectoryCheckouts, UncommittedEditsSurviveADeniedReset) {
  run_setup(kSubdirectoryBranches + "echo edit | tee src/a zebra");
  EXPECT_THAT(run_with_events("git reset --hard", {}, {.cwd = "src"}),
              IsDeniedBy("git-checkout-outside-root"));
  EXPECT_EQ(read_text("src/a") + read_text("zebra"), "edit\nedit\n");
}

const std::string kReadWriteOpenScript =
    R"sh(python3 -c "import sys; [print(open(name, 'rb+').read()) for name in sys.argv[1:]]" .claude/commands/a.md file)sh";

TEST(ReadWriteOpens, AProtectedFileThatIsLeftUnchangedOpens) {
  EXPECT_TRUE(
      matches_unsandboxed(kReadWriteOpenScript + "\ncat <> .mcp.json",
                          "mkdir -p .claude/commands; echo text | tee .claude/commands/a.md .mcp.json file",
                          {"--deny-write", "file"}));
}

TEST(ReadWriteOpens, AChangeFailsAndIsReported) {
  write_text(".mcp.json", "old\n");
  for (const std::string script :
       {"echo new 1<> .mcp.json", "python3 -c \"open('.mcp.json', 'r+').truncate()\""}) {
    EXPECT_THAT(run_sandboxed(script),
                AllOf(ExitsWith(1), OutputContains("denied write ~/project/.mcp.json")));
    EXPECT_EQ(read_text(".mcp.json"), "old\n");
  }
  EXPECT_THAT(run_sandboxed("echo new 1<> .mcp.json; cat .mcp.json", {"--allow-write", ".mcp.json"}),
              Prints("new\n"));
}

TEST(ReadWriteOpens, AHiddenFileStaysUnread) {
  write_text(".env", "s3cret");
  EXPECT_TRUE(denies_read("cat <> .env", {"--deny-read", ".env"}));
}

const std::string kLfsSetup = R"sh(
  git lfs install --skip-repo; rm -rf ~/remote; git init -q --bare ~/remote
  git init -q; git remote add origin file://$HOME/remote
)sh";
const std::string kLfsPush =
    "set -e; git lfs track '*.bin'; echo large > a.bin; git add .; git commit -qm a; git push -q origin main";
const std::string kCountLfsObjects = "find ~/remote -path '*/lfs/objects/*' -type f | wc -l";

TEST(GitLfs, APushUploadsItsObjects) {
  for (const std::string hooks : {"", "git config core.hooksPath .githooks"}) {
    reset_project(kLfsSetup + hooks);
    EXPECT_THAT(run_sandboxed(kLfsPush, {"--allow-write", "~/remote"}), Succeeds()) << hooks;
    EXPECT_EQ(run_setup(kCountLfsObjects), "1\n") << hooks;
    EXPECT_THAT(run_native("git lfs install"), Succeeds()) << hooks;
  }
}

TEST(GitLfs, WhereItsHookCannotBeInstalledNoPointerIsCommitted) {
  run_setup(kLfsSetup + "git config core.hooksPath ~/hooks");
  EXPECT_THAT(run_sandboxed(kLfsPush, {"--allow-write", "~/remote"}),
              AllOf(Fails(), OutputContains("git lfs install")));
  EXPECT_EQ(run_setup("git -C ~/remote for-each-ref"), "");
  run_setup("git lfs install");
  EXPECT_THAT(run_sandboxed(kLfsPush, {"--allow-write", "~/remote"}), Succeeds());
  EXPECT_EQ(run_setup(kCountLfsObjects), "1\n");
}

TEST(GitLfs, ItsNameInstallsNoOtherHook) {
  run_setup(kLfsSetup + "git lfs install; mv .git/hooks/pre-push ~/standard; cp /bin/cp ~/git-lfs");
  for (const std::string edit : {"$a touch ~/ran", "2s/This/$(touch ran)/", "1s/sh/bash/"}) {
    EXPECT_THAT(run_sandboxed("sed '" + edit + "' ~/standard > hook; ~/git-lfs hook .git/hooks/pre-push"),
                AllOf(ExitsWith(125), OutputContains("denied write ~/project/.git/hooks/pre-push")));
    EXPECT_FALSE(path_exists(".git/hooks/pre-push")) << edit;
  }
  EXPECT_THAT(run_sandboxed("~/git-lfs ~/standard .git/hooks/pre-push"), Succeeds());
  EXPECT_EQ(read_text(".git/hooks/pre-push"), read_text("~/standard"));
}

}  // namespace
}  // namespace cordon::test
