// Common git commands behave as they do unsandboxed, from the repository root, a subdirectory and a linked
// worktree.
#include "support/comparisons.h"

namespace cordon::test {
namespace {

const Strings kGitEnvironment = {"GIT_AUTHOR_DATE=2020-01-01T00:00:00Z",
                                 "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z", "GIT_EDITOR=true",
                                 "TMPDIR=/var/tmp"};

const std::string kRepositoryWithWorktree = R"(
  export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
  rm -rf ~/linked; git init -q; mkdir -p sub .vscode; echo {} > .vscode/settings.json; echo 1 | tee file > sub/file
  git add .; git commit -qm first; git worktree add -q -b linked ~/linked
)";

class GitWork : public testing::TestWithParam<std::string> {
 protected:
  static testing::AssertionResult matches_unsandboxed_git(const std::string& script,
                                                          const std::string& setup_script = "") {
    const std::string directory = GetParam() == "Root"           ? "."
                                  : GetParam() == "Subdirectory" ? "sub"
                                                                 : "~/linked";
    return matches_unsandboxed(script + "\ngit status --short; git log --all --format='%h %s%d'",
                               kRepositoryWithWorktree + "cd " + directory + "\n" + setup_script, {},
                               {.cwd = directory, .env = kGitEnvironment});
  }
};

TEST_P(GitWork, AddStagesOnlyWhatTheCommandMade) {
  EXPECT_TRUE(matches_unsandboxed_git("touch a; git add .; git diff --cached --name-only; ls -A"));
}

TEST_P(GitWork, CommitSwitchTagAndReset) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "git switch -qc topic; echo 2 > file; git commit -qam two; git commit -q --amend -m amended; git tag "
      "-am v v1\n"
      "git mv file moved; git commit -qm moved; git switch -q -; cat file; git branch -m topic renamed\n"
      "git reset -q --hard v1; git branch -qD renamed"));
}

TEST_P(GitWork, StashAndClean) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "echo 2 > file; mkdir d; touch d/new; git stash -qu; ls; git stash pop -q; ls; git clean -qfdx; "
      "git restore ."));
}

const std::string kDivergedBranches =
    "git switch -qc topic; echo t > t; git add t; git commit -qm t; echo u > t; git commit -qam u\n"
    "git switch -q -; echo 2 > file; git commit -qam two";

TEST_P(GitWork, MergeCherryPickAndRevert) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "git cherry-pick topic~; git revert --no-edit HEAD; git merge -q --no-edit topic", kDivergedBranches));
}

TEST_P(GitWork, RebaseInEachStyle) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "base=$(git branch --show-current); git rebase -q $base topic; git rebase -q --apply -f $base\n"
      "GIT_SEQUENCE_EDITOR='sed -i 2s/pick/squash/' git rebase -qi $base; git rebase -q --exec 'echo "
      "ran' $base",
      kDivergedBranches));
}

TEST_P(GitWork, AConflictedRebaseContinuesFromAnEarlierRun) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "echo resolved > file; git add file; git rebase --continue",
      kDivergedBranches +
          "; git switch -q topic; echo 3 > file; git commit -qam three; git rebase -q - || true"));
}

TEST_P(GitWork, CollectingGarbage) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "git gc -q --prune=now; git fsck --no-dangling; git worktree prune; git worktree list",
      kDivergedBranches));
}

TEST_P(GitWork, InitAndCloneIntoTheProject) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "git init -q fresh; git -C fresh commit -q --allow-empty -m a; git clone -q --no-hardlinks "
      "~/project copy; ls -A copy\n"
      "git clone -q ~/project linked-copy; git -C copy commit -q --allow-empty -m b; rm -rf fresh copy "
      "linked-copy"));
}

TEST_P(GitWork, RemoteAddAndPushAreRecorded) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "git init -q --bare $TMPDIR/remote.git; git remote add origin $TMPDIR/remote.git; git push -qu origin "
      "HEAD\n"
      "git fetch -q; git pull -q; git remote add web https://svc.test/a.git; git remote rename web site\n"
      "git config user.name Other; git config pull.rebase true; git config --local -l | grep -v origin.url\n"
      "rm -rf $TMPDIR/remote.git"));
}

TEST_P(GitWork, TheUsersHooksAndUnsafeKeysKeepWorking) {
  EXPECT_TRUE(matches_unsandboxed_git(
      "git config user.name Other; git commit -q --allow-empty -m a; git hello; cat ~/project/.git/hooked",
      "printf '#!/bin/sh\\necho hook > ~/project/.git/hooked' > ~/project/.git/hooks/pre-commit; chmod +x "
      "~/project/.git/hooks/pre-commit\n"
      "git config alias.hello '!echo hello'"));
}

TEST_P(GitWork, ADirectoryNamedInAConfiguredCommandStaysWritable) {
  EXPECT_TRUE(matches_unsandboxed_git("mkdir -p src; touch new src/new",
                                      "mkdir src; git config diff.json.textconv 'jq . ./src'"));
}

INSTANTIATE_TEST_SUITE_P(, GitWork, testing::Values("Root", "Subdirectory", "Worktree"),
                         [](const auto& test) { return test.param; });

TEST(Git, TheProjectItselfCanBeInitialisedOrClonedInto) {
  EXPECT_TRUE(matches_unsandboxed(
      "git init -q; touch a; git add .; git commit -qm a; git init -q; git config --local -l; ls "
      ".git/hooks"));
  run_setup("git clone -q --bare . ~/origin.git");
  EXPECT_TRUE(matches_unsandboxed("git clone -q ~/origin.git .; git status -sb"));
}

// A separate git directory has no reference back to its worktree, so any project could claim it.
TEST(Git, ASeparateGitDirectoryOutsideTheProjectWorksOnceGranted) {
  const std::string script = "git commit -q --allow-empty -m a; git log --format=%s";
  const std::string setup_script = "rm -rf ~/store; git init -q --separate-git-dir ~/store";
  run_setup(setup_script);
  EXPECT_THAT(run_sandboxed(script), AllOf(Fails(), OutputContains("cordon allow write ~/store")));
  EXPECT_TRUE(matches_unsandboxed(script, setup_script, {"--allow-write", "~/store"}));
}

TEST(Git, ATemplateWithRealHooksIsDeniedAndCanBeSkipped) {
  write_text("~/template/hooks/pre-commit", "#!/bin/sh\n", 0755);
  run_setup("git config --global init.templateDir ~/template");
  EXPECT_THAT(run_sandboxed("git init -q first"),
              AllOf(Fails(), OutputContains("cordon: "), OutputContains("hooks")));
  EXPECT_THAT(run_sandboxed("git init -q --template= second"), Succeeds());
}

TEST(Git, ACommitInsideAnExistingSubmoduleWorks) {
  const std::string setup_script =
      "git init -q ~/library; git -C ~/library commit -q --allow-empty -m a; git init -q\n"
      "git -c protocol.file.allow=always submodule -q add ~/library library";
  EXPECT_TRUE(matches_unsandboxed(
      "git -C library commit -q --allow-empty -m b; git commit -qam c; git status -s", setup_script));
  EXPECT_TRUE(matches_unsandboxed("git commit -q --allow-empty -m b; git config user.name Other",
                                  setup_script, {}, {.cwd = "library"}));
}

TEST(Git, ALaunchTakesNoLockAndRunsWhileGitHoldsThem) {
  run_setup(kRepositoryWithWorktree + "touch .git/{index,config,HEAD}.lock");
  const std::string list_ctimes = "find . -printf '%p %C@\\n'";
  const std::string before = run_setup(list_ctimes);
  EXPECT_THAT(run_sandboxed("true", {"--deny-read", "file"}), Succeeds());
  EXPECT_EQ(run_setup(list_ctimes), before);
}

TEST(Git, FromASubdirectoryTheRestOfTheWorktreeIsNotWritable) {
  run_setup(kRepositoryWithWorktree);
  EXPECT_TRUE(denies_write("echo 2 > ../file", "file", {}, {.cwd = "sub"}));
  EXPECT_TRUE(denies_write("echo 3 > ~/project/file", "file", {}, {.cwd = "~/linked"}));
}

TEST(Git, AGitfileDoesNotMakeANonRepositoryDirectoryWritable) {
  run_setup("mkdir ~/plain; echo gitdir: ~/plain > .git");
  EXPECT_TRUE(denies_write("touch ~/plain/new", "~/plain"));
}

TEST(LinkedHooks, RunAndTheirDirectoryIsProtected) {
  const std::string setup_script =
      "git init -q; rm -r .git/hooks; mkdir h; ln -s ../h .git/hooks; "
      "printf '#!/bin/sh\\necho hook ran' > h/pre-commit; chmod +x h/pre-commit";
  EXPECT_TRUE(matches_unsandboxed("git commit -qm one --allow-empty 2>&1 | grep 'hook ran'", setup_script));
  EXPECT_TRUE(denies_write("touch h/post-commit", "h"));
}

}  // namespace
}  // namespace cordon::test
