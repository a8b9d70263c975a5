// --timeout, --memory and --processes, with and without a session.
#include <sys/mount.h>

#include "base/format.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

class Limits : public testing::TestWithParam<Strings> {
 protected:
  static Result run_with_limits(const std::string& script, Strings flags) {
    flags.insert(flags.end(), GetParam().begin(), GetParam().end());
    return run_sandboxed(script, flags);
  }

  // Hides any delegated cgroup, so that cordon samples usage. control_group_test.cpp covers cgroups.
  void SetUp() override {
    const ScopedPrivileges privileged;
    is_cgroup_root_hidden_ = mount("tmpfs", "/sys/fs/cgroup", "tmpfs", MS_RDONLY, nullptr) == 0;
  }

  void TearDown() override {
    run_cordon({"session", "stop", "--all"});
    const ScopedPrivileges privileged;
    if (is_cgroup_root_hidden_) umount2("/sys/fs/cgroup", MNT_DETACH);
  }

 private:
  bool is_cgroup_root_hidden_ = false;
};

INSTANTIATE_TEST_SUITE_P(, Limits, testing::Values(Strings{}, Strings{"--session", "work"}),
                         [](const auto& test) { return test.param.empty() ? "Alone" : "InASession"; });

TEST_P(Limits, ATimeoutKillsTheWholeTreeEvenIfItIgnoresSignals) {
  EXPECT_THAT(run_with_limits("trap '' TERM; (setsid sleep 1000 &); sleep 1000", {"--timeout", "0.5"}),
              AllOf(ExitsWith(124), OutputContains("timed out after 0.5 s")));
  EXPECT_THAT(run_with_limits("(trap '' TERM; setsid sleep 1000 &); kill -STOP $$", {"--timeout", "0.3"}),
              ExitsWith(124));
  EXPECT_THAT(run_native("pgrep -x sleep"), ExitsWith(1));
  EXPECT_THAT(run_with_limits("exit 3", {"--timeout", "10m"}),
              AllOf(ExitsWith(3), Not(OutputContains("cordon: "))));
}

TEST_P(Limits, ARunawayAllocationKillsOnlyTheCommand) {
  const std::string allocate = "head -c 400M /dev/zero | tail | wc -c";
  EXPECT_THAT(run_with_limits(allocate + "; sleep 1000", {"--memory", "64M"}),
              AllOf(ExitsWith(137), OutputContains("memory limit of 64 MiB"), OutputContains("sampling")));
  EXPECT_THAT(run_with_limits(allocate, {"--memory", "2G"}), Prints("419430400\n"));
}

TEST_P(Limits, AddressSpaceAndSharedPagesDoNotCount) {
  EXPECT_THAT(
      run_with_limits("node -e 'new WebAssembly.Memory({initial: 1}); setTimeout(console.log, 100, \"ran\")'",
                      {"--memory", "200M"}),
      Prints("ran\n"));
  EXPECT_THAT(
      run_with_limits("perl -e '$big = q(x) x 20e6; for (1..20) { fork or do { select undef, undef, undef, "
                      "0.2; kill 9, $$ } } "
                      "1 while wait > 0'",
                      {"--memory", "200M"}),
      Succeeds());
}

TEST_P(Limits, ChildrenThatExitDuringASampleDoNotCount) {
  const std::string fork_rounds =
      "for (1..40) { for (1..20) { fork or do { select undef, undef, undef, 0.03; kill 9, $$ } } 1 while "
      "wait > 0 }";
  EXPECT_THAT(run_with_limits("perl -e '$big = q(x) x 20e6; " + fork_rounds + "'", {"--memory", "200M"}),
              Succeeds());
  EXPECT_THAT(run_with_limits("perl -e '$big = q(x) x 250e6; " + fork_rounds + "'", {"--memory", "200M"}),
              ExitsWith(137));
}

TEST_P(Limits, TooManyProcessesAreNamedInTheReport) {
  const std::string spawn_processes = "for i in {1..30}; do sleep $0 & done; wait";
  EXPECT_THAT(run_with_limits("bash -c '" + spawn_processes + "' 1000", {"--processes", "10"}),
              AllOf(ExitsWith(137), OutputContains("limit of 10 processes")));
  EXPECT_THAT(run_with_limits("bash -c '" + spawn_processes + "' 0.1", {"--processes", "40"}), Succeeds());
}

TEST(Limit, InASessionDoesNotAffectOtherCommands) {
  EXPECT_THAT(run_sandboxed("sleep 1000 &> /dev/null &", {"--session", "work"}), Succeeds());
  EXPECT_THAT(run_sandboxed("sleep 1000", {"--session", "work", "--timeout", "0.1"}), ExitsWith(124));
  EXPECT_THAT(run_native("pgrep -cx sleep"), Prints("1\n"));
  run_cordon({"session", "stop", "--all"});
}

TEST(Limit, AnInvalidValueIsRejectedWithAnExample) {
  for (const auto& [option, values] : {std::pair("--timeout", "0 -1 soon 1e9 nan 5w 99999999h"),
                                       {"--memory", "0 512 1X G -1G"},
                                       {"--processes", "0 1.5 many"}}) {
    for (const std::string_view value : split(values, ' ')) {
      EXPECT_THAT(run_sandboxed("touch ran", {format_text("{}={}", option, value)}),
                  AllOf(ExitsWith(125), OutputContains(option), OutputContains(": expected a")));
    }
  }
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(run_sandboxed("true", {"--timeout", "1.5h", "--memory", "1.5 GiB", "--processes", "9"}),
              Succeeds());
}

}  // namespace
}  // namespace cordon::test
