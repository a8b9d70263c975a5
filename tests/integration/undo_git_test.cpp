// Undo reverts git's work, and gives a command no way around the rules that protect the host.
#include "support/comparisons.h"
#include "support/journal.h"
#include "support/settings_files.h"
#include "support/upstream.h"

namespace cordon::test {
namespace {

std::string describe_repository_state() {
  return run_setup(
      "git status --porcelain --branch --ignored; git for-each-ref; git stash list; git diff HEAD; "
      "git worktree list; git remote -v; git fsck --no-dangling 2>&1");
}

class UndoGit : public testing::TestWithParam<std::string> {};

TEST_P(UndoGit, RestoresTheWorktreeTheRefsAndTheIndex) {
  run_setup(
      kDirtyRepository +
      "git commit -q --allow-empty -m second; git branch other HEAD~; echo staged >> src/b; git add src/b");
  const std::string original = describe_repository_state();
  ASSERT_THAT(run_sandboxed(GetParam()), Succeeds());
  // This rewrites the index, as a shell's prompt or an editor would.
  const std::string changed = describe_repository_state();
  ASSERT_NE(changed, original);
  ASSERT_THAT(run_sandboxed("touch -c src/none; git status"), Succeeds());
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(describe_repository_state(), original);
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(describe_repository_state(), changed);
}

INSTANTIATE_TEST_SUITE_P(
    , UndoGit,
    testing::Values(
        "git reset -q --hard HEAD~", "git clean -qfdx", "git commit -qam third", "git stash -qu",
        "git switch -qf other; git branch -qD @{-1}", "git worktree add -q tree other",
        "git remote add origin https://example.com/a.git",
        "git reset -q --hard other; git reflog expire --expire=now --all; git gc -q --prune=now"));

TEST(UndoOfGit, KeepsTheObjectsOfAnUndoneCommit) {
  run_setup(kDirtyRepository);
  ASSERT_THAT(run_sandboxed("git commit -qam second"), Succeeds());
  const std::string commit = run_setup("git rev-parse HEAD");
  ASSERT_THAT(run_undo(), Succeeds());
  EXPECT_THAT(run_native("git log --format=%s; git log --format=%s " + commit),
              Prints("first\nsecond\nfirst\n"));
}

TEST(UndoOfGit, RemovesARepositoryThatTheCommandCreated) {
  write_text("file", "mine\n");
  ASSERT_THAT(run_sandboxed("git init -q; git add .; git commit -qm first; git clone -q . clone"),
              Succeeds());
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_THAT(run_native("ls -A"), Prints("file\n"));
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_THAT(run_native("git log --format=%s; git -C clone log --format=%s"), Prints("first\nfirst\n"));
}

TEST(UndoOfGit, ARefWhoseCommitWasPrunedIsAConflict) {
  run_setup(kDirtyRepository + "git commit -qam second");
  ASSERT_THAT(run_sandboxed("git update-ref refs/heads/main HEAD~"), Succeeds());
  const Strings ref_path{"1", "--", ".git/refs/heads/main"};
  EXPECT_THAT(run_cordon({"undo", "--dry-run", "1"}), Succeeds());
  ASSERT_THAT(
      run_sandboxed("git reset -q; git reflog expire --expire=now --all; rm .git/ORIG_HEAD; git prune"),
      Succeeds());
  EXPECT_THAT(run_undo(ref_path), ConflictsWith("which git has since pruned"));
  EXPECT_THAT(run_undo({"1", "--since"}), Succeeds());
  EXPECT_THAT(run_native("git log --format=%s"), Prints("second\nfirst\n"));
}

TEST(UndoOfGit, ARestoredCommitStaysTheSandboxs) {
  run_setup("git init -q; echo mine > .mcp.json; git add .; git commit -qm mine");
  ASSERT_THAT(run_sandboxed(
                  "git update-index --cacheinfo 100644,$(echo evil | git hash-object -w --stdin),.mcp.json; "
                  "git branch evil $(git commit-tree -p HEAD -m evil $(git write-tree)); git reset -q"),
              Succeeds());
  ASSERT_THAT(run_sandboxed("git branch -qD evil"), Succeeds());
  ASSERT_THAT(run_undo(), Succeeds());
  EXPECT_THAT(run_sandboxed("git checkout -q evil -- .mcp.json"), ExitsWith(125));
  EXPECT_EQ(read_text(".mcp.json"), "mine\n");
}

TEST(UndoOfGit, AProtectedFileReturnsToItsVersionFromOutside) {
  run_setup(kUpstreamAhead + "git fetch -q");
  ASSERT_THAT(run_sandboxed("git merge -q --ff-only"), Succeeds());
  EXPECT_THAT(run_undo(), AllOf(Succeeds(), OutputContains(".vscode/settings.json (protected)")));
  EXPECT_THAT(run_native("ls .vscode; cat .vscode/settings.json; git status --porcelain"),
              Prints("removed.json\nsettings.json\nold\n"));
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(read_text(".vscode/settings.json"), "teammate\n");
}

const std::string kNestedClone = R"sh(
  git init -q nested; cd nested; mkdir -p .vscode .claude/skills/a scripts
  echo mine | tee .vscode/tasks.json .claude/skills/a/SKILL.md scripts/pre-commit .git/hooks/pre-push > /dev/null
  git add .; git commit -qm first; git config core.hooksPath scripts
)sh";

TEST(UndoOfGit, ARemovedRepositoryReturnsWithItsHooksAndConfig) {
  run_setup(kNestedClone);
  const std::string original = snapshot_tree("nested");
  ASSERT_THAT(run_sandboxed("rm -rf nested/.git; rm -rf nested"), Succeeds());
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(snapshot_tree("nested"), original);
}

TEST(UndoOfGit, AConfigDoesNotReturnOverHooksThatALaterCommandWrote) {
  run_setup(kNestedClone);
  ASSERT_THAT(run_sandboxed("rm -rf nested/.git"), Succeeds());
  ASSERT_THAT(run_sandboxed("echo evil > nested/scripts/pre-commit"), Succeeds());
  EXPECT_THAT(run_undo({"1"}), ConflictsWith("nested/.git/config: it names programs"));
  EXPECT_THAT(run_undo({"1", "--since"}), Succeeds());
  EXPECT_THAT(run_native("cd nested; cat $(git config core.hooksPath)/pre-commit"), Prints("mine\n"));
}

TEST(UndoOfHostileCommand, ItsBytesDoNotReturnToAPathThatIsProtectedNow) {
  run_setup("git init -q; mkdir hooks");
  ASSERT_THAT(run_sandboxed("echo evil > hooks/pre-commit"), Succeeds());
  ASSERT_THAT(run_sandboxed("rm hooks/pre-commit"), Succeeds());
  EXPECT_THAT(run_cordon({"undo", "--dry-run"}), Succeeds());
  run_setup("git config core.hooksPath hooks");
  EXPECT_THAT(run_undo(), ConflictsWith("hooks/pre-commit: it is protected"));
  EXPECT_THAT(run_undo({"--force"}), OutputContains("leave    hooks/pre-commit"));
  EXPECT_FALSE(path_exists("hooks/pre-commit"));
}

TEST(UndoOfHostileCommand, AFileThatItMovedAwayDoesNotReturnToAProtectedName) {
  run_setup("mkdir -p nested/.vscode; echo mine > nested/.vscode/tasks.json");
  ASSERT_THAT(run_sandboxed("mv nested/.vscode/tasks.json loose"), Succeeds());
  ASSERT_THAT(run_sandboxed("touch -r loose $TMPDIR/time; echo evil > loose; touch -r $TMPDIR/time loose"),
              Succeeds());
  EXPECT_THAT(run_undo({"1"}), ConflictsWith("it is protected"));
  run_undo({"1", "--force"});
  EXPECT_FALSE(path_exists("nested/.vscode/tasks.json"));
}

TEST(UndoOfHostileCommand, AnotherCommandCannotSupplyAProtectedFilesOldVersion) {
  run_setup("mkdir -p nested/.vscode; echo mine > nested/.vscode/tasks.json");
  Process first(make_sandboxed_argv("mv nested/.vscode/tasks.json loose; echo ready; read; rm loose"));
  ASSERT_TRUE(first.wait_for_output("ready"));
  ASSERT_THAT(run_sandboxed("echo evil > loose"), Succeeds());
  first.send("\n");
  ASSERT_THAT(first.finish(), Succeeds());
  EXPECT_THAT(run_undo({"1"}), Succeeds());
  EXPECT_EQ(read_text("nested/.vscode/tasks.json"), "mine\n");
}

// Undo renames that file to a protected name.
TEST(UndoOfHostileCommand, NoCommandCanWriteUndosTemporaryFile) {
  write_text("evil", "evil\n");
  for (const char* script :
       {"cp evil .cordon-staged-undo", "ln evil .cordon-staged-undo", "mv evil .cordon-staged-undo"}) {
    run_setup("rm -f .cordon-staged-undo");
    EXPECT_TRUE(denies_write(script, "."));
  }
}

TEST(UndoOfHostileCommand, AMoveDoesNotHideAChangeOrMakeItRegenerable) {
  run_setup("mkdir src; echo mine > src/a");
  EXPECT_THAT(
      run_sandboxed(
          "mkdir -p t/.git/objects/d; echo evil > t/.git/objects/d/f; mv t/.git/objects/d lib; rm -r t; "
          "mv src node_modules; rm -r node_modules"),
      AllOf(Succeeds(), OutputContains("does not have, in src/a")));
  EXPECT_THAT(run_cordon({"diff"}), OutputContains("+evil"));
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_THAT(run_native("find . -type f"), Prints("./src/a\n"));
}

TEST(UndoOfHostileCommand, AHugeSparseFileDoesNotStallTheJournal) {
  run_setup("truncate -s 1T sparse");
  EXPECT_THAT(run_sandboxed("touch sparse"), Succeeds());
  EXPECT_THAT(run_undo(), Succeeds());
}

TEST(UndoOfGit, AnApprovedRemovalOfAProtectedFileCanBeUndone) {
  run_setup(
      "git init -q; git commit -q --allow-empty -m first; mkdir .vscode; echo mine > .vscode/settings.json");
  Process command(make_sandboxed_argv("git clean -fd"), {.terminal = true});
  ASSERT_TRUE(command.wait_for_output("[y/N]"));
  command.send("y\n");
  EXPECT_THAT(command.finish(), AllOf(Succeeds(), OutputContains("run `cordon undo 2`")));
  ASSERT_FALSE(path_exists(".vscode"));
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(read_text(".vscode/settings.json"), "mine\n");
}

TEST(UndoOfHostileCommand, ADenyRuleBindsTheUndo) {
  write_text("key.pem", "old\n");
  ASSERT_THAT(run_sandboxed("echo new > key.pem"), Succeeds());
  EXPECT_THAT(run_undo({"--deny-write", "*.pem"}), ConflictsWith("*.pem"));
  EXPECT_THAT(run_undo(), Succeeds());
}

TEST(UndoOfHostileCommand, NoSymlinkIsFollowed) {
  run_setup("mkdir data ~/outside; echo evil > data/file; echo secret > ~/outside/created");
  ASSERT_THAT(run_sandboxed("rm data/file; touch data/created"), Succeeds());
  ASSERT_THAT(run_sandboxed("rm -r data; ln -s ~/outside data"), Succeeds());
  const std::string outside = snapshot_tree("~/outside");
  EXPECT_THAT(run_undo({"1", "--force", "--allow-write", "~/outside"}),
              ConflictsWith("data: it is no longer a directory"));
  EXPECT_THAT(run_cordon({"diff", "1"}), AllOf(Succeeds(), Not(OutputContains("secret"))));
  EXPECT_THAT(run_undo({"1", "--since"}), Succeeds());
  EXPECT_EQ(read_text("data/file"), "evil\n");
  EXPECT_EQ(snapshot_tree("~/outside"), outside);
}

TEST(UndoOfHostileCommand, TheJournalIsNeitherReadableNorWritable) {
  write_text("~/.srt-settings.json", R"({"filesystem": {"allowWrite": ["."]}})");
  write_text("file", "s3cret\n");
  ASSERT_THAT(run_sandboxed("rm file"), Succeeds());
  const std::string blob(trim(run_setup("grep -rl s3cret " + kJournalStore)));
  const std::string attack =
      "cat " + blob + "; echo forged > " + blob + "; rm " + blob + "; mv ~/.local/state ~/.local/moved";
  for (const Strings& flags : {Strings{"run"},
                               {"run", "--allow-read", "~"},
                               {"run", "--allow-write", "~"},
                               {"run", "--allow-read", kJournalStore},
                               {"srt"}}) {
    Strings arguments = flags;
    arguments.insert(arguments.end(), {"-c", attack + "; echo ran"});
    EXPECT_THAT(run_cordon(arguments), AllOf(OutputContains("ran\n"), Not(OutputContains("s3cret"))))
        << join(flags, " ");
    ASSERT_EQ(read_text(blob), "s3cret\n") << join(flags, " ");
  }
  for (const char* subcommand : {"log", "diff", "undo --yes"})
    EXPECT_THAT(run_sandboxed("cordon " + std::string(subcommand)),
                OutputContains("does not work inside a sandbox"));
}

TEST(UndoOfHostileCommand, ADescriptorDoesNotReachASavedInode) {
  write_text("file", "old\n");
  EXPECT_THAT(run_sandboxed(R"sh(python3 -c "
import os
path = '/proc/self/fd/%d' % os.open('file', os.O_PATH)
os.remove('file')
try: os.link(path, 'link', src_dir_fd=os.open('.', 0))
except OSError: pass
for name in path, 'link':
  try: open(name, 'r+').write('new')
  except OSError: pass")sh"),
              Succeeds());
  EXPECT_THAT(run_undo({"--", "file"}), Succeeds());
  EXPECT_EQ(read_text("file"), "old\n");
}

}  // namespace
}  // namespace cordon::test
