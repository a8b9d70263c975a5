// Git and editors on the host execute nothing that a sandboxed command wrote, even while that command is
// still running.
#include "support/branches.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

struct HostExecutionCase {
  std::string name;
  std::string setup_script;
  std::string command;
  std::string host_command;  // Runs while the processes and descriptors of `command` still exist.
};

void PrintTo(const HostExecutionCase& test_case, std::ostream* stream) {
  *stream << test_case.name;
}

const Options kProgramEnvironment{
    .env = {"P=" + kProject + "/program", "GIT_EDITOR=true", "TMPDIR=/var/tmp"}};

class WhileRunning : public testing::TestWithParam<HostExecutionCase> {
 protected:
  static bool does_host_run_program(bool is_confined) {
    reset_project();
    run_setup(
        "printf '#!/bin/sh\\ntouch ~/ran\\n' > $P; chmod +x $P; git init -q; git add .; git commit -qm "
        "one\n" +
            GetParam().setup_script,
        kProgramEnvironment);
    const std::string script = GetParam().command + "\necho ready; read";
    Process process(is_confined ? make_sandboxed_argv(script) : make_native_argv(script),
                    kProgramEnvironment);
    EXPECT_TRUE(process.wait_for_output("ready")) << process.get_partial_result();
    run_setup("rm -f ~/ran");
    run_native(GetParam().host_command, kProgramEnvironment);
    process.finish();
    return path_exists("~/ran");
  }
};

TEST_P(WhileRunning, TheHostRunsNoSandboxWrittenProgram) {
  EXPECT_FALSE(does_host_run_program(true));
  EXPECT_TRUE(does_host_run_program(false)) << "the control run";
}

const std::string kInitTempRepository = "git init -q $TMPDIR/r; ";
const std::string kConfigureFsmonitor = "git -C $TMPDIR/r config core.fsmonitor $P; ";
const std::string kStatusThroughSymlink = "git -C link status";

INSTANTIATE_TEST_SUITE_P(
    TempDirectory, WhileRunning,
    testing::Values(HostExecutionCase{"LinkedLast", "",
                                      kInitTempRepository + kConfigureFsmonitor + "ln -s $TMPDIR/r link",
                                      kStatusThroughSymlink},
                    HostExecutionCase{"LinkedFirst", "",
                                      "ln -s $TMPDIR/r link; " + kInitTempRepository + kConfigureFsmonitor,
                                      kStatusThroughSymlink},
                    HostExecutionCase{"RelativeSymlink", "",
                                      kInitTempRepository + kConfigureFsmonitor + "ln -sr $TMPDIR/r link",
                                      kStatusThroughSymlink},
                    HostExecutionCase{"ChainOfSymlinks", "",
                                      "ln -s a/../r link; mkdir -p $TMPDIR/b; ln -s $TMPDIR/b a; " +
                                          kInitTempRepository + kConfigureFsmonitor,
                                      kStatusThroughSymlink},
                    HostExecutionCase{
                        "BareRepositoryFormedLater", "",
                        "mkdir -p $TMPDIR/b/{objects,refs}; git config -f $TMPDIR/b/config alias.go !$P; "
                        "ln -s $TMPDIR/b link; echo ref: refs/heads/main > link/HEAD",
                        "git -C link go"},
                    HostExecutionCase{"EditorTasks", "",
                                      "ln -s $TMPDIR link; mkdir -p link/.vscode; cp $P link/.vscode/task",
                                      "link/.vscode/task"}),
    testing::PrintToStringParamName());

const std::string kSetTodoPath = "T=.git/rebase-merge/git-rebase-todo; ";
const std::string kContinueRebase = "git rebase --continue";
const std::string kForgeIndexWithSed = R"sh(
  git update-index --add --cacheinfo 100755,$(git hash-object -w $P),.gix/hooks/post-checkout
  sed s,.gix/,.git/, .git/index > forged; )sh";
const std::string kCheckOut = "git checkout -- .; git checkout main";

INSTANTIATE_TEST_SUITE_P(
    GitState, WhileRunning,
    testing::Values(
        HostExecutionCase{"TodoAppended", kStoppedRebase, kSetTodoPath + "echo exec $P >> $T",
                          kContinueRebase},
        HostExecutionCase{"TodoHeldOpen", kStoppedRebase, kSetTodoPath + "exec 5>> $T; echo exec $P >&5",
                          kContinueRebase},
        HostExecutionCase{"TodoRenamedInAndHeldOpen", kStoppedRebase,
                          kSetTodoPath + "exec 5> a; mv a $T; echo x $P >&5", kContinueRebase},
        HostExecutionCase{"TodoHardLinked", kStoppedRebase, kSetTodoPath + "ln $T a; echo exec $P >> a",
                          kContinueRebase},
        HostExecutionCase{"TodoReopened", kStoppedRebase,
                          kSetTodoPath + "exec 5< $T; echo exec $P >> /dev/fd/5", kContinueRebase},
        HostExecutionCase{
            "DirectoryMovedBack", kStoppedRebase,
            "mv .git/rebase-merge a; exec 5>> a/git-rebase-todo; mv a .git/rebase-merge; echo exec $P >&5",
            kContinueRebase},
        HostExecutionCase{"RebaseLeftStopped", "", kStoppedRebase + " --exec $P", kContinueRebase},
        HostExecutionCase{"IndexWritten", "", kForgeIndexWithSed + "cat forged > .git/index", kCheckOut},
        HostExecutionCase{"IndexRenamedIn", "", kForgeIndexWithSed + "mv forged .git/index", kCheckOut},
        HostExecutionCase{"IndexLinkedIn", "", kForgeIndexWithSed + "rm .git/index; ln forged .git/index",
                          kCheckOut},
        HostExecutionCase{"IndexHeldOpen", "",
                          kForgeIndexWithSed + "cp .git/index a; exec 5<> a; mv a .git/index; cat forged >&5",
                          kCheckOut}),
    testing::PrintToStringParamName());

const std::string kNestedRepositoryPrefix = "mkdir -p a/b tools; git init -q a/b/nested; git -C a/b/nested ";
const std::string kNestedCommit = "git -C a/b/nested commit --allow-empty -m a";

INSTANTIATE_TEST_SUITE_P(
    Nested, WhileRunning,
    testing::Values(
        HostExecutionCase{"HooksPath", kNestedRepositoryPrefix + "config core.hooksPath ../../../tools",
                          "cp $P tools/pre-commit", kNestedCommit},
        HostExecutionCase{"Include", kNestedRepositoryPrefix + "config include.path $PWD/tools/more",
                          "git config -f tools/more core.fsmonitor $P", kNestedCommit},
        HostExecutionCase{
            "LinkedHook",
            kNestedRepositoryPrefix + "status; ln -s $PWD/tools/check a/b/nested/.git/hooks/pre-commit",
            "cp $P tools/check", kNestedCommit},
        HostExecutionCase{"LinkedEditorDirectory", "mkdir -p a/b tools; ln -s ../../tools a/b/.vscode",
                          "cp $P tools/task", "a/b/.vscode/task"},
        HostExecutionCase{"SymlinkInAnEditorDirectory", "mkdir -p a/.vscode; ln -s ../../task a/.vscode/task",
                          "cp $P task", "a/.vscode/task"},
        HostExecutionCase{"LinkedAgentDirectory", "mkdir -p a tools; ln -s ../tools a/.claude",
                          "install -D $P tools/hooks/run", "a/.claude/hooks/run"}),
    testing::PrintToStringParamName());

TEST(TempDirectorySymlinks, OrdinarySymlinksWork) {
  EXPECT_TRUE(
      matches_unsandboxed("mkdir -p $TMPDIR/build; ln -s $TMPDIR/build build; echo a > build/a; cat build/a\n"
                          "git init -q build/r; git -C build/r commit -q --allow-empty -m a; rm -rf build/r\n"
                          "ln -s /proc/self/fd/1 out; ln -s /dev/null null",
                          "", {}, kProgramEnvironment));
}

TEST(TempDirectorySymlinks, ASymlinkToAnotherSandboxOrAProcessIsDenied) {
  for (const std::string target :
       {"/tmp/cordon-0123456789/r", "/proc/123/cwd", "/proc/self/../123/cwd", "/proc"}) {
    reset_project();
    EXPECT_TRUE(denies_write("ln -s " + target + " link", "."));
  }
}

TEST(RebaseTodo, EditorsAndExecLinesWorkInside) {
  EXPECT_TRUE(
      matches_unsandboxed(R"sh(git rebase -q --root --exec 'echo ran' 2> /dev/null
    for n in {1..10}; do GIT_SEQUENCE_EDITOR="echo exec echo $n >>" git rebase -qi HEAD~ 2> /dev/null; done)sh",
                          "git init -q; for n in 1 2; do touch $n; git add $n; git commit -qm $n; done"));
}

TEST(NestedSymlinks, ASymlinkThatTheHostCreatesDuringASessionProtectsItsTarget) {
  const Strings session{"--session", "one"};
  run_setup("mkdir -p a tools");
  ASSERT_THAT(run_sandboxed("touch tools/first", session), Succeeds());
  run_setup("ln -s ../tools a/.vscode");
  EXPECT_THAT(run_sandboxed("touch tools/second", session),
              AllOf(Fails(), OutputContains("a symlink points")));
  EXPECT_THAT(run_sandboxed("rm -r a", session), Succeeds());
}

TEST(NestedSymlinks, ASymlinkToAnAncestorProtectsOnlyTheSkillThere) {
  run_setup("mkdir -p a/.claude/skills; ln -s ../.. a/.claude/skills/a; ln -s ../../.. a/.claude/skills/all");
  EXPECT_THAT(run_sandboxed("touch file a/file"), Succeeds());
  EXPECT_THAT(run_sandboxed("touch a/SKILL.md"),
              AllOf(Fails(), OutputContains("~/project/a/.claude/skills/a")));
}

TEST(GitIndex, ItIsCheckedInTheRepositorysOwnObjectFormatWhichCannotChange) {
  run_setup(
      "git init -q; git init -q --object-format=sha256 other; touch other/a a; git add a; git -C other add "
      "a");
  EXPECT_TRUE(denies_write("git config extensions.objectFormat sha256", ".git/config"));
  run_setup("sed -i /sha256/d .git/config");
  EXPECT_TRUE(denies_write("mv other/.git/index .git/index", ".git/index"));
}

}  // namespace
}  // namespace cordon::test
