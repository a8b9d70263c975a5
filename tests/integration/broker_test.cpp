// Syscalls that the broker performs have the same semantics as outside the sandbox.
#include <sys/syscall.h>

#include "base/format.h"
#include "base/linux/landlock.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

// Returns the first line at which `sandboxed` and `unsandboxed` differ, with up to five preceding lines, or
// "" if there is none.
std::string describe_first_difference(const std::string& sandboxed, const std::string& unsandboxed) {
  const auto sandboxed_lines = split(sandboxed, '\n'), unsandboxed_lines = split(unsandboxed, '\n');
  const auto [sandboxed_position, unsandboxed_position] = std::mismatch(
      sandboxed_lines.begin(), sandboxed_lines.end(), unsandboxed_lines.begin(), unsandboxed_lines.end());
  if (sandboxed_position == sandboxed_lines.end() && unsandboxed_position == unsandboxed_lines.end())
    return "";
  const Strings context(sandboxed_position - std::min<long>(sandboxed_position - sandboxed_lines.begin(), 5),
                        sandboxed_position);
  return format_text("{}\nconfined: {}\nnative:   {}", join(context, "\n"),
                     sandboxed_position == sandboxed_lines.end() ? "" : *sandboxed_position,
                     unsandboxed_position == unsandboxed_lines.end() ? "" : *unsandboxed_position);
}

class RandomSyscalls : public testing::TestWithParam<int> {
 protected:
  static constexpr int kSeedsPerTest = 10;
  static int get_seed(int index) { return GetParam() * kSeedsPerTest + index; }
  static Strings get_flags(int index) { return index % 2 == 0 ? Strings{} : kBrokerAllOpens; }
};

TEST_P(RandomSyscalls, ProduceTheSameResultsAndTreeAsUnsandboxed) {
  // Deep enough that symlinks to ".." stay inside the project.
  const std::string directory = "1/2/3/4/5/6";
  for (int index = 0; index < kSeedsPerTest; ++index) {
    // A broker without capabilities denies operations that it cannot check below an inaccessible directory.
    const char* variable = host_has_namespaces() ? "" : "KEEP_DIRECTORIES_OPEN=1 ";
    const std::string script =
        format_text("cd {} && {}sequence {} 500 a b c d e", directory, variable, get_seed(index));
    SCOPED_TRACE(script);
    reset_project("mkdir -p " + directory);
    const Result sandboxed = run_sandboxed(script, get_flags(index));
    const std::string tree = snapshot_tree(".");
    reset_project("mkdir -p " + directory);
    const Result unsandboxed = run_native(script);
    ASSERT_THAT(unsandboxed, Succeeds());
    const std::string difference = describe_first_difference(sandboxed.out, unsandboxed.out);
    EXPECT_TRUE(difference.empty()) << difference << sandboxed.err;
    if (difference.empty()) {
      EXPECT_EQ(describe_first_difference(tree, snapshot_tree(".")), "");
    }
  }
}

TEST_P(RandomSyscalls, NeverChangeAProtectedName) {
  const auto snapshot_protected_paths = [] {
    Strings snapshots;
    for (const char* name : {".mcp.json", ".envrc", ".vscode", ".claude/settings.json", ".claude/hooks",
                             ".git/hooks/pre-commit"}) {
      snapshots.push_back(snapshot_tree(name));
    }
    const std::string tree = snapshot_tree(".");
    for (const std::string_view line : split(tree, '\n')) {
      if (line.substr(0, line.find(' ')).ends_with("/k.pem")) snapshots.emplace_back(line);
    }
    return snapshots;
  };
  for (int index = 0; index < kSeedsPerTest; index += 2) {
    const std::string script = format_text(
        "sequence {} 3000 a a b b c .mcp.json .envrc .vscode .claude settings.json hooks .git pre-commit "
        "k.pem",
        get_seed(index));
    reset_project(
        "git init -q; mkdir a .vscode .claude; echo {} | tee .mcp.json .vscode/a .claude/settings.json "
        "a/k.pem .git/hooks/pre-commit");
    const Strings before = snapshot_protected_paths();
    EXPECT_THAT(run_sandboxed(script, {index % 4 == 0 ? "--deny-write" : "--deny-read", "**/*.pem"}),
                Succeeds());
    EXPECT_EQ(snapshot_protected_paths(), before) << script;
  }
  reset_project("echo {} > .mcp.json");
  const Strings before = snapshot_protected_paths();
  run_setup(format_text("sequence {} 100 .mcp.json .envrc", get_seed(0)));
  EXPECT_NE(snapshot_protected_paths(), before);
}

INSTANTIATE_TEST_SUITE_P(, RandomSyscalls, testing::Range(0, 6));

class SyscallBroker : public testing::TestWithParam<Strings> {
 protected:
  static auto matches_unsandboxed(const std::string& script) {
    return test::matches_unsandboxed(script, "", GetParam());
  }
  static Result run_brokered(const std::string& script) { return test::run_sandboxed(script, GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(, SyscallBroker, testing::Values(Strings{}, kBrokerAllOpens),
                         [](const auto& test) { return test.param.empty() ? "Writes" : "EveryOpen"; });

TEST_P(SyscallBroker, ANewlyWrittenProgramRunsImmediately) {
  EXPECT_TRUE(matches_unsandboxed("edge_cases new-programs 200"));
}

TEST_P(SyscallBroker, SignalsCauseNoSpuriousEexistOnExclusiveCreation) {
  EXPECT_TRUE(matches_unsandboxed("edge_cases exclusive 5000"));
}

TEST_P(SyscallBroker, AnInterruptedSyscallHasNoSideEffect) {
  EXPECT_THAT(run_brokered("edge_cases interruptions 5000"), Succeeds());
}

TEST_P(SyscallBroker, ANonDumpableCallerIsHandled) {
  EXPECT_TRUE(matches_unsandboxed("edge_cases undumpable; stat -c '%n %a' *"));
}

TEST_P(SyscallBroker, AnUnnamedFileCanBeLinked) {
  EXPECT_TRUE(matches_unsandboxed("umask 027; edge_cases tmpfile file; stat -c %a file; cat file"));
}

TEST_P(SyscallBroker, EachThreadHasItsOwnWorkingDirectoryAndUmask) {
  NEEDS_NAMESPACES("Docker's seccomp profile denies unshare");
  EXPECT_TRUE(matches_unsandboxed("edge_cases threads; stat -c '%n %a' * */*"));
}

TEST_P(SyscallBroker, TheCallersDescriptorLimitApplies) {
  EXPECT_TRUE(matches_unsandboxed("edge_cases no-descriptors; ls"));
}

TEST_P(SyscallBroker, TheCallersFileSizeLimitApplies) {
  EXPECT_TRUE(matches_unsandboxed("touch file; ulimit -f 1; trap '' XFSZ; " +
                                  format_rawcall(SYS_truncate, "file 100000") + " || stat -c %s file"));
}

TEST_P(SyscallBroker, ALowLimitOnTheCallerDoesNotBindTheCommandThatRaisesIt) {
  EXPECT_THAT(run_native("ulimit -Sf 1; cordon run -c 'ulimit -Sf unlimited; touch file; " +
                         format_rawcall(SYS_truncate, "file 100000") + "'"),
              Succeeds());
}

TEST_P(SyscallBroker, FileModesApply) {
  EXPECT_TRUE(
      matches_unsandboxed("mkdir -m 555 shut; touch file; chmod 444 file; exec 2>&1\n"
                          "touch shut/a || echo x > file || umask 777 && echo x > new; stat -c '%a %s' new"));
}

TEST_P(SyscallBroker, ABlockingFifoOpenBlocksNoOtherCaller) {
  EXPECT_TRUE(matches_unsandboxed(
      "mkfifo {1..20}; for i in {1..20}; do echo $i > $i & done; touch free; cat {1..20}; wait"));
}

TEST_P(SyscallBroker, ABlockedOpenOfAFifoCanBeInterruptedAndLeavesNoWriter) {
  EXPECT_TRUE(matches_unsandboxed(
      "mkfifo pipe; timeout 0.1 sh -c ': > pipe' || echo $?; timeout 0.1 cat pipe || echo $?"));
  EXPECT_TRUE(matches_unsandboxed(
      "mkfifo pipe; perl -e '$SIG{ALRM} = sub { print qq(handled); exit }; use Time::HiRes "
      "q(ualarm); ualarm 50000; open F, q(>pipe)'"));
}

TEST_P(SyscallBroker, ProcSelfAndDevFdAreTheCallers) {
  EXPECT_TRUE(matches_unsandboxed(
      "mkdir a; exec 5> file 6< a; echo 1 > /dev/fd/5; echo 2 >> /proc/self/fd/5; echo 3 >> /proc/$$/fd/5\n"
      "touch /dev/fd/6/b; cd a; touch /proc/self/cwd/c; cat ../file; ls; cat <(echo 4 | tee /dev/stdout)\n"
      "echo name > /proc/self/comm; cat /proc/$$/comm"));
}

TEST_P(SyscallBroker, ARemovedFileOrDirectoryBehavesAsUnsandboxed) {
  EXPECT_TRUE(matches_unsandboxed(
      "exec 2>&1 5> file; rm file; echo x > /dev/fd/5; chmod 600 /dev/fd/5; cat /dev/fd/5; mkdir "
      "a; cd a; rmdir ../a\n"
      "touch b || touch ../c; ls .."));
}

TEST_P(SyscallBroker, ANameWithADeletedSuffixIsOrdinary) {
  EXPECT_TRUE(matches_unsandboxed("mkdir 'a (deleted)'; cd a*; echo x > 'b (deleted)'; chmod 600 b*; ls"));
}

TEST_P(SyscallBroker, DirectoriesDeeperThanPathMaxWork) {
  EXPECT_TRUE(matches_unsandboxed(
      "name=$(printf %0200d 0); for i in {1..30}; do mkdir $name; cd $name; done; echo x > file; cat file\n"
      "cd ~/project; rm -r $name"));
}

TEST_P(SyscallBroker, CopiesKeepTheirAttributes) {
  EXPECT_TRUE(matches_unsandboxed(
      "mkdir a; echo x > a/f; ln a/f a/g; ln -s f a/l; mkfifo a/p; chmod 2750 a; touch -hd 2001-01-01 a/* a\n"
      "cp -a a b; mkdir c; tar c a | tar xp -C c; install -Dm 751 -p a/f d/f; sed -i s/x/y/ a/f\n"
      "stat -c '%n %A %h %U %Y' b b/* c/a c/a/* d/f"));
}

TEST_P(SyscallBroker, LocksAndWatchesWork) {
  EXPECT_TRUE(matches_unsandboxed(R"(flock lock sh -c 'flock -n lock true || echo held'
      node -e 'fs.watch(".", (_, name) => { console.log(name); process.exit() }); fs.writeFileSync("seen", "")')"));
}

TEST_P(SyscallBroker, SurvivesKilledCallers) {
  EXPECT_THAT(
      run_brokered("for i in {1..30}; do mkdir $i; (cd $i; exec edge_cases exclusive 1000000) & sleep "
                   "0.00$((i % 9)); kill -9 $!; done\n"
                   "wait; touch done"),
      Succeeds());
}

TEST_P(SyscallBroker, TheCommandCannotStopOrReplaceIt) {
  const std::string script =
      "for pid in $(seq 1 $(($$ - 1))); do kill -STOP $pid; kill -KILL $pid; done; touch .mcp.json; touch "
      "free";
  // An older Landlock does not scope signals, so the broker is killed and the sandbox terminates.
  const bool can_kill = host_has_namespaces() && get_host_landlock_abi() < landlock::kScopeVersion;
  EXPECT_THAT(run_brokered(script), ExitsWith(can_kill ? 125 : 0));
  EXPECT_FALSE(path_exists(".mcp.json"));
}

}  // namespace
}  // namespace cordon::test
