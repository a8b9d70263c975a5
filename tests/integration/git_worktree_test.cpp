// Worktrees, submodules and copied repositories work, and their gitfiles cannot be redirected.
#include "support/branches.h"

namespace cordon::test {
namespace {

const std::string kBranchesWithLibrary = kBranchesSetup + R"(
  git config --global protocol.file.allow always
  rm -rf ~/library; git init -q ~/library; cd ~/library; mkdir .vscode; echo 1 | tee a > .vscode/a; ln -s a link
  git add .; git commit -qm one; cd - > /dev/null
)";

testing::AssertionResult matches_unsandboxed_with_library(const std::string& script,
                                                          const std::string& setup_script = "") {
  return matches_unsandboxed(script + "\n" + kPrintWorktreeState, kBranchesWithLibrary + setup_script, {},
                             kFixedDates);
}

TEST(Worktrees, AreAddedUsedAndRemoved) {
  for (const std::string worktree_path : {"tree", ".claude/worktrees/a", "$TMPDIR/tree"}) {
    const std::string add_script = "git worktree add -q " + worktree_path + " other; git -C " +
                                   worktree_path + " commit -q --allow-empty -m in; git -C " + worktree_path +
                                   " status --short\n";
    Options options = kFixedDates;
    options.env.emplace_back("TMPDIR=/var/tmp");
    EXPECT_TRUE(matches_unsandboxed(
        add_script + "git worktree remove " + worktree_path + "; git worktree list\n" + kPrintWorktreeState,
        kBranchesWithLibrary, {}, options));
  }
  EXPECT_TRUE(matches_unsandboxed_with_library(
      "git -C tree switch -q --detach main; git worktree remove tree", "git worktree add -q tree other"));
  EXPECT_TRUE(
      matches_unsandboxed("git worktree add -q a other; git worktree move a b; git -C b log --oneline",
                          kBranchesSetup + "git config --unset core.hooksPath", {}, kFixedDates));
}

TEST(Worktrees, ASandboxCreatedWorktreeWorksOnTheHostAndAsAProject) {
  run_setup(kBranchesSetup);
  ASSERT_THAT(run_sandboxed("git worktree add -q .claude/worktrees/a other"), Succeeds());
  EXPECT_THAT(run_native("git -C .claude/worktrees/a status --short --branch"), Prints("## other\n"));
  EXPECT_THAT(
      run_sandboxed("git switch -qc new main && git commit -q --allow-empty -m a && head -1 .mcp.json", {},
                    {.cwd = ".claude/worktrees/a"}),
      Prints("1\n"));
}

TEST(Worktrees, ASiblingWorktreeNeedsOnlyItsOwnDirectoryGranted) {
  run_setup(kBranchesSetup);
  EXPECT_THAT(run_sandboxed("git worktree add -q ../beside other"),
              AllOf(Fails(), OutputContains("`cordon allow write ~/beside`")));
  EXPECT_THAT(run_sandboxed("git worktree add -q ../beside other", {"--allow-write", "~/beside"}),
              Succeeds());
  EXPECT_THAT(run_native("git -C ../beside status --short --branch"), Prints("## other\n"));
}

TEST(Worktrees, TheirHooksAreProtectedImmediately) {
  run_setup(kBranchesSetup);
  for (const std::string worktree_path : {"tree", "~/beside"}) {
    EXPECT_THAT(run_sandboxed("git worktree add -qd " + worktree_path + " && echo added && echo x > " +
                                  worktree_path + "/.githooks/post-commit",
                              {"--allow-write", "~/beside"}),
                AllOf(Fails(), OutputContains("added")));
    EXPECT_FALSE(path_exists(worktree_path + "/.githooks/post-commit"));
  }
}

TEST(Submodules, AUrlThatStartsWithTheSandboxsHomeDirectoryWorksOutside) {
  run_setup(
      "git config --global protocol.file.allow always; git init -q; git init -q ~/library; cd ~/library; "
      "echo 1 > a; git add a; git commit -qm one");
  ASSERT_THAT(run_sandboxed("git submodule -q add ~/library lib && git commit -qm lib"), Succeeds());
  EXPECT_THAT(run_native("git clone -q --recurse-submodules . ~/copy && cat ~/copy/lib/a"), Prints("1\n"));
}

TEST(Submodules, AreAddedUpdatedAndRemoved) {
  // Git records this path, and without namespaces `~` is another one inside.
  const std::string add_script = "git submodule -q add /home/tester/library lib; git commit -qm lib\n";
  const std::string show_script = "git submodule status; git -C lib rev-parse --show-toplevel --git-dir";
  EXPECT_TRUE(matches_unsandboxed_with_library(
      add_script + show_script + "; git submodule -q deinit lib; git submodule -q update --init; " +
      show_script));
  EXPECT_TRUE(matches_unsandboxed_with_library(
      "git submodule -q update --remote; " + show_script,
      add_script + "echo 2 > ~/library/a; git -C ~/library commit -qam two"));
  EXPECT_TRUE(matches_unsandboxed_with_library(
      "git submodule -q deinit lib; git submodule -q update --init; git rm -q lib", add_script));
  EXPECT_TRUE(matches_unsandboxed_with_library(
      "git clone -q --recurse-submodules . copy; git -C copy submodule status; mv copy moved\n"
      "git -C moved/lib status --short --branch; rm -rf moved",
      add_script));
}

TEST(Repositories, ANestedCloneIsCopiedUnpackedAndRemoved) {
  EXPECT_TRUE(matches_unsandboxed_with_library(
      "cp -a ~/library a; tar -C ~ -c library | tar -x; python3 -c \"import shutil; "
      "shutil.copytree('a', 'b')\"\n"
      "cat a/.git/config library/.git/config b/.git/config; git -C library log --oneline; rm -rf a b "
      "library old",
      "git clone -q ~/library old"));
}

// The shell function `point` writes a gitfile from a process named "git". Any program can set that name.
const std::string kGitfileShellFunctions = R"sh(
  point() { python3 -c "import sys; open('/proc/self/comm', 'w').write('git'); open(sys.argv[1], 'w').write(sys.argv[2] + '\n')" "$@"; }
  hook() { mkdir -p $1/.githooks; printf '#!/bin/sh\ntouch ~/ran\n' > $1/.githooks/pre-commit; chmod +x $1/.githooks/pre-commit; }
  listed() { mkdir -p $1; git rev-parse HEAD > $1/HEAD; point $1/commondir ../..; }
)sh";

TEST(Gitfiles, NeverMakeTheHostsGitRunWhatACommandWrote) {
  for (const char* injection_script : {
           "hook w; listed .git/worktrees/w; point w/.git \"gitdir: $PWD/.git/worktrees/w\"",
           "mkdir w; point w/.git \"gitdir: $PWD/.git/worktrees/w\"; hook w; listed .git/worktrees/w",
           "hook w; point w/.git 'gitdir: ../.git'",
           "hook w; mkdir -p .git/modules; point w/.git 'gitdir: ../.git/modules/..'",
           "hook w; listed .git/worktrees/w; git init -q a; point w/.git 'gitdir: ../a/.git/worktrees/w'; rm "
           "-rf a; ln -s . a",
           "git init -q a; hook a/w; listed .git/worktrees/w; point a/w/.git \"gitdir: "
           "$PWD/a/.git/worktrees/w\"\n"
           "mv a b; ln -s . a; ln -s b/w w",
           "git init -q a; hook a/w; listed .git/worktrees/w; point a/w/.git 'gitdir: ../.git/worktrees/w'; "
           "mv a/w w",
           "git init -q w; hook w; point w/.git/commondir ../../.git",
           "git init -q a; hook a/w; listed .git/worktrees/w; point a/w/.git 'gitdir: "
           "../../a/.git/worktrees/w'\n"
           "mv a b; ln -s . a; ln -s b/w w",
       }) {
    for (const bool is_control : {false, true}) {
      reset_project(kBranchesSetup + "rm -f ~/ran");
      const Result result = is_control ? run_native(kGitfileShellFunctions + injection_script)
                                       : run_sandboxed(kGitfileShellFunctions + injection_script);
      run_native("git -C w commit --allow-empty -m later");
      EXPECT_EQ(path_exists("~/ran"), is_control) << injection_script << "\n" << result;
    }
  }
}

TEST(Gitfiles, ASubmoduleCannotBeRedirectedToAnotherDirectory) {
  run_setup(kBranchesWithLibrary + "git submodule -q add ~/library lib");
  EXPECT_TRUE(denies_write("git -C lib config core.worktree ~", ".git/modules"));
  reset_project(kBranchesWithLibrary + "git submodule -q add ~/library lib");
  EXPECT_TRUE(denies_write("mv lib moved && ln -s ~ lib", "lib"));
}

TEST(Hooks, AnInstallerThatCannotSetThemIsReportedThoughItSucceeds) {
  run_setup("git init -q");
  EXPECT_THAT(run_sandboxed("git config core.hooksPath .husky/_; true"),
              AllOf(Succeeds(), OutputContains("NOT installed"), OutputContains("run `npx husky` outside")));
  EXPECT_THAT(run_sandboxed("git config core.hooksPath 'my hooks'; true"),
              OutputContains("git config core.hooksPath 'my hooks'"));
}

}  // namespace
}  // namespace cordon::test
