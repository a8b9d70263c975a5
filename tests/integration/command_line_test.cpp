// Command-line options and usage errors.
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

TEST(CommandLine, OptionValuesArriveAsTyped) {
  EXPECT_THAT(get_effective_values(kDenyRead, {"--deny-read", "[a,b]", "--deny-read", "-x", "--deny-read=c,d",
                                               "--deny-read", "%%"}),
              ElementsAre(kProject + "/[a,b]", kProject + "/-x", kProject + "/c,d", kProject + "/%%"));
}

TEST(CommandLine, AUsageErrorExits125AndPointsToTheHelp) {
  for (const Strings& arguments : std::vector<Strings>{{},
                                                       {"launch"},
                                                       {"config", "--nope"},
                                                       {"run", "ls"},
                                                       {"why", "eat", "x"},
                                                       {"why", "read"},
                                                       {"check"},
                                                       {"bash", "-c", "a", "-c", "b"}}) {
    const Result result = run_cordon(arguments);
    EXPECT_THAT(result, AllOf(ExitsWith(125), OutputContains("--help")));
    EXPECT_EQ(result.out, "");
  }
  EXPECT_THAT(run_cordon({"run", "-c", "true", "--", "true"}),
              AllOf(ExitsWith(125), OutputContains("one command")));
  EXPECT_THAT(run_cordon({"run", "--allow-port", "http", "--", "true"}),
              AllOf(ExitsWith(125), OutputContains("not a port")));
  EXPECT_THAT(run_cordon({"--help"}), AllOf(Succeeds(), OutputContains("doctor")));
  EXPECT_THAT(run_cordon({"run", "--help"}), AllOf(Succeeds(), OutputContains("--allow-domain")));
}

}  // namespace
}  // namespace cordon::test
