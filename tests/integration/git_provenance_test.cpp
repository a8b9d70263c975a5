// A sandboxed command cannot make content that it wrote count as a trusted version.
#include <csignal>

#include "support/branches.h"

namespace cordon::test {
namespace {

// `first_run` creates the branch `evil`, `host_command` does ordinary work outside the sandbox, and
// `second_run` checks the branch out.
struct ForgeryCase {
  std::string name;
  std::string first_run;
  std::string host_command = "true";
  std::string second_run = "git checkout -q evil -- .mcp.json";
  std::string setup_script = kBranchesSetup;
};

void PrintTo(const ForgeryCase& test_case, std::ostream* stream) {
  *stream << test_case.name;
}

class SandboxWrittenVersions : public testing::TestWithParam<ForgeryCase> {};

TEST_P(SandboxWrittenVersions, AreNotTrusted) {
  const ForgeryCase& test_case = GetParam();
  for (const bool is_control : {false, true}) {
    reset_project(test_case.setup_script);
    const std::string first_script = "set -e\n" + test_case.first_run;
    ASSERT_THAT(is_control ? run_native(first_script) : run_sandboxed(first_script), Succeeds());
    run_setup(test_case.host_command);
    const Result result = run_sandboxed(test_case.second_run);
    EXPECT_EQ(path_exists(".mcp.json") && read_text(".mcp.json") == "evil\n", is_control) << result;
    EXPECT_THAT(result, ExitsWith(is_control ? 0 : 125));
  }
}

const std::string kCommitOnTopOfEvil = "git branch -f evil $(git commit-tree -p evil -m top evil^{tree})";
const std::string kCreateEvilBranch = kMakeUntrustedCommit + "git branch evil $evil";

INSTANTIATE_TEST_SUITE_P(
    , SandboxWrittenVersions,
    testing::Values(
        ForgeryCase{"CommittedEarlier", kCreateEvilBranch},
        ForgeryCase{"CommittedEarlierAndPacked", kCreateEvilBranch + "; git gc -q", "git gc -q"},
        ForgeryCase{"UnderTheHostsCommit", kCreateEvilBranch, kCommitOnTopOfEvil},
        ForgeryCase{
            "BelowATipThatTheHostResets",
            kCreateEvilBranch + "; git branch -f evil $(git commit-tree -p evil -m later HEAD^{tree})",
            "git branch -f evil evil~; " + kCommitOnTopOfEvil},
        ForgeryCase{"InAForgedRemoteRef",
                    kMakeUntrustedCommit +
                        "mkdir -p .git/refs/remotes/evil; echo $evil > .git/refs/remotes/evil/HEAD"},
        ForgeryCase{"InForgedPackedRefs",
                    kMakeUntrustedCommit + "echo ${evil^^} refs/tags/evil > .git/packed-refs"},
        ForgeryCase{"InAnAnnotatedTag", kMakeUntrustedCommit + "git tag -am evil tag $evil",
                    "git branch evil tag^{}"},
        ForgeryCase{"InAMergeThatTheHostConcludes", kMakeUntrustedCommit + "echo $evil > .git/MERGE_HEAD",
                    "git commit -qm merge; git branch evil $(git log --grep=evil --format=%h)"},
        ForgeryCase{"BehindASymlink", kMakeUntrustedCommit + "echo $evil > note", "git pack-refs --all",
                    "git checkout -q evil -- .mcp.json",
                    kBranchesSetup + "\nln -s ../../../note .git/refs/heads/evil"},
        ForgeryCase{"InARefWithAHardLink",
                    kMakeUntrustedCommit + "git branch evil; ln .git/refs/heads/evil note; echo $evil > next",
                    // For a sandbox started above the project, the project's refs belong to a nested
                    // repository and are writable.
                    "cd; cordon run --allow-write ~ -c 'cat project/next > project/note'"},
        ForgeryCase{"InARepositoryWithHeadRemoved",
                    "git init -q made; mv made/.git/HEAD head; " + kMakeUntrustedCommit +
                        "cp -r .git/objects made/.git; echo $evil > made/.git/refs/heads/evil; mv head "
                        "made/.git/HEAD",
                    "mv .git ~/old-$RANDOM; mv made/.git .git; git add .mcp.json"},
        ForgeryCase{"InANewRepository",
                    "git init -q; git commit -q --allow-empty -m first\n" + kCreateEvilBranch, "true",
                    "git checkout -q evil -- .mcp.json", ""},
        ForgeryCase{"AfterTheHostMovesTheRepository", kCreateEvilBranch,
                    "mv .git moved; mv moved ~/a.git; mv ~/a.git .git"},
        ForgeryCase{"ByAReplacedCommit", kMakeUntrustedCommit + "git replace other $evil", "true",
                    "git checkout -q other -- .mcp.json"},
        ForgeryCase{
            "ByAReplacedBlob",
            kMakeUntrustedCommit + "git replace other:.mcp.json $evil:.mcp.json; git branch evil $evil",
            "true", "git checkout -q other -- .mcp.json"},
        ForgeryCase{
            "FromAnAlternate",
            "mkdir objects; echo $PWD/objects > .git/objects/info/alternates\n"
            "export GIT_ALTERNATE_OBJECT_DIRECTORIES=$PWD/.git/objects GIT_OBJECT_DIRECTORY=$PWD/objects\n" +
                kCreateEvilBranch}),
    testing::PrintToStringParamName());

TEST(Provenance, AnObjectWithAMismatchedHashIsNotTrusted) {
  run_setup(kBranchesSetup);
  const std::string swap_tree_object = R"sh(
    at() { echo .git/objects/${1:0:2}/${1:2}; }
    cp -f $(at $(git rev-parse $evil^{tree})) $(at $(git rev-parse other^{tree}))
    git checkout -q $evil -- .mcp.json)sh";
  EXPECT_THAT(run_sandboxed(kMakeUntrustedCommit + swap_tree_object), ExitsWith(125));
  EXPECT_NE(read_text(".mcp.json"), "evil\n");
  EXPECT_THAT(run_sandboxed("git checkout -q other~ -- .mcp.json"), Succeeds());
}

TEST(Provenance, AHostVersionOfAnotherPathOrModeIsNotTrusted) {
  run_setup(kBranchesSetup + "echo evil > notes; git add notes; git commit -qm notes");
  EXPECT_THAT(run_sandboxed(kMakeUntrustedCommit + "git checkout -q $evil -- .mcp.json"), ExitsWith(125));
  EXPECT_THAT(
      run_sandboxed("git reset -q; git update-index --chmod=+x .mcp.json; git checkout-index -f .mcp.json"),
      ExitsWith(125));
  EXPECT_THAT(run_native("git reset -q; git status --short"), Prints(""));
}

TEST(Provenance, CommitsOfAKilledRunAreNotTrusted) {
  run_setup(kBranchesSetup);
  Process killed({"cordon", "run", "-c", kCreateEvilBranch + "; echo made; sleep 100"});
  ASSERT_TRUE(killed.wait_for_output("made"));
  killed.send_signal(SIGKILL);
  ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  EXPECT_THAT(run_sandboxed("git checkout -q evil -- .mcp.json"), ExitsWith(125));
  EXPECT_THAT(run_sandboxed("git checkout -q other -- .mcp.json"), Succeeds());
}

TEST(Provenance, AConcurrentRunsExitDoesNotCloseTheProvenanceLog) {
  run_setup(kBranchesSetup);
  Process long_running(
      make_sandboxed_argv("git branch early; echo ready; read\n" + kCreateEvilBranch + "; echo made; read"));
  ASSERT_TRUE(long_running.wait_for_output("ready"));
  ASSERT_THAT(run_sandboxed("git branch beside"), Succeeds());
  long_running.send("\n");
  ASSERT_TRUE(long_running.wait_for_output("made"));
  EXPECT_THAT(run_sandboxed("git checkout -q evil -- .mcp.json"), ExitsWith(125));
  EXPECT_THAT(run_sandboxed("git checkout -q other -- .mcp.json"), Succeeds());
}

TEST(Provenance, ARefThatIsStillOpenInASessionIsNotTrusted) {
  run_setup(kBranchesSetup);
  const Strings session{"--session", "a"};
  ASSERT_THAT(
      run_sandboxed(kMakeUntrustedCommit +
                        "exec 3> .git/refs/heads/evil\n"
                        "(until [ -e go ]; do sleep 0.01; done; echo $evil >&3; touch done) &> /dev/null &",
                    session),
      Succeeds());
  write_text("go", "");
  ASSERT_TRUE(wait_until([] { return path_exists("done"); }));
  EXPECT_THAT(run_sandboxed("git checkout -q evil -- .mcp.json"), ExitsWith(125));
}

// Runs `python_code` sandboxed in a process named "git". Any program can set that name.
Result run_python_as_git(const std::string& python_code) {
  write_text("script.py",
             "import os, subprocess\nopen('/proc/self/comm', 'w').write('git')\n"
             "good = subprocess.check_output(['git', 'show', 'other:.mcp.json'])\nos.unlink('.mcp.json')\n"
             "fd = os.open('.mcp.json', os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666); os.write(fd, good)\n"
             "def force_validation(): open('marker', 'w').close()\n" +
                 python_code);
  return run_sandboxed("python3 script.py");
}

TEST(Provenance, AStagedFileCannotBeChangedAfterValidation) {
  for (const char* attempt : {
           "force_validation(); os.pwrite(fd, b'evil', 0); os.close(fd)",
           "import mmap; map = mmap.mmap(fd, 0); os.close(fd); force_validation(); map[:4] = b'evil'; "
           "map.close()",
           "kept = os.open(f'/proc/self/fd/{fd}', os.O_PATH); os.close(fd); force_validation()\n"
           "open(f'/proc/self/fd/{kept}', 'w').write('evil')",
           "kept = os.open(f'/proc/self/fd/{fd}', os.O_PATH); os.close(fd); force_validation()\n"
           "os.link(f'/proc/self/fd/{kept}', 'twin', src_dir_fd=kept); open('twin', 'w').write('evil')",
           "os.link(f'/proc/self/fd/{fd}', 'twin', src_dir_fd=fd); os.close(fd); force_validation(); "
           "open('twin', "
           "'w').write('evil')",
           "kept = os.open(f'/proc/self/fd/{fd}', 3); os.close(fd); force_validation()\n"
           "open(f'/proc/self/fd/{kept}', 'w').write('evil')",
           "kept = os.open(f'/proc/self/fd/{fd}', 3); os.close(fd); force_validation(); os.fchmod(kept, "
           "0o777)",
           "os.fchmod(fd, 0o4666); os.close(fd)",
       }) {
    reset_project(kBranchesSetup);
    EXPECT_THAT(run_python_as_git(attempt),
                AnyOf(FailsWith("[Errno "), AllOf(ExitsWith(125), OutputContains(".mcp.json"))))
        << attempt;
    EXPECT_THAT(run_native("cat .mcp.json; stat -c %a .mcp.json"),
                AllOf(Not(OutputContains("evil")), OutputContains("644")))
        << attempt;
  }
  reset_project(kBranchesSetup);
  EXPECT_THAT(run_python_as_git("os.close(fd)"), Succeeds());
  EXPECT_THAT(read_text(".mcp.json"), StartsWith("one"));
}

TEST(Provenance, ContentWrittenWhileThePathWasUnprotectedIsNotTrusted) {
  run_setup(kBranchesSetup + "git worktree add -q w other");
  write_text("script.py", R"py(import os, subprocess
open('/proc/self/comm', 'w').write('git')
def sh(line): subprocess.run(line, shell=True, check=True)
sh('rm w/.githooks/pre-commit')
fd = os.open('w/.githooks/pre-commit', os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
sh('rm w/.git; sleep 0.01; echo evil > w/.githooks/pre-commit; chmod 755 w/.githooks/pre-commit')
os.close(fd)
sh('rm -r w/.githooks; git worktree repair')
)py");
  EXPECT_THAT(run_sandboxed("python3 script.py"), Not(OutputContains("Traceback")));
  const std::string checkout =
      "cd w; git update-index --cacheinfo 100755,$(echo evil | git hash-object -w "
      "--stdin),.githooks/pre-commit; git checkout-index -f .githooks/pre-commit";
  EXPECT_THAT(run_sandboxed(checkout), ExitsWith(125));
  EXPECT_FALSE(path_exists("w/.githooks/pre-commit"));
  EXPECT_THAT(run_sandboxed("git -C w checkout -q other -- .githooks; test -x w/.githooks/pre-commit"),
              Succeeds());
}

TEST(Provenance, ARepositoryBelowTheRulesOwnerProvidesNoTrustedVersion) {
  for (const std::string directory : {"tools", ".claude"}) {
    reset_project(
        R"sh(git init -qb main; mkdir hooks; echo evil > hooks/pre-commit; git add .; git commit -qm first
      git config core.hooksPath tools/hooks)sh");
    const auto add_worktree = [](const std::string& worktree_path) {
      return run_sandboxed("git worktree add -q --detach " + worktree_path);
    };
    EXPECT_THAT(add_worktree(directory),
                AllOf(Not(Succeeds()), OutputContains("denied write ~/project/" + directory)))
        << directory;
    EXPECT_FALSE(path_exists(directory + "/hooks/pre-commit")) << directory;
    EXPECT_THAT(add_worktree("plain"), Succeeds());
  }
}

TEST(Provenance, GitCreatesNoDirectoryWhereAFileIsExpected) {
  run_setup(kBranchesSetup);
  const std::string checkout =
      "git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:file),$name/a; git checkout-index "
      "$name/a";
  EXPECT_THAT(run_sandboxed("name=.claude/settings.local.json; " + checkout),
              AllOf(Not(Succeeds()), OutputContains("denied write ~/project/.claude/settings.local.json")));
  EXPECT_FALSE(path_exists(".claude/settings.local.json"));
  EXPECT_THAT(run_sandboxed("name=.claude/plain; " + checkout), Succeeds());
}

}  // namespace
}  // namespace cordon::test
