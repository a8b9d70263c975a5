// In a session, a denial or a rejected update is attributed only to the command that caused it.
#include "support/comparisons.h"
#include "support/upstream.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

const Strings kAttributionSessionFlags{"--session", "one", "--deny-domain", "other.test"};

struct AttributionCase {
  std::string name;
  std::string script;
  std::string expected_report;
};

void PrintTo(const AttributionCase& test_case, std::ostream* stream) {
  *stream << test_case.name;
}

class Attribution : public testing::TestWithParam<AttributionCase> {
 protected:
  void SetUp() override {
    run_setup(kUpstreamAhead + "mkdir ~/.aws; echo s3cret > ~/.aws/credentials");
    add_host_name(kServiceAddress, "other.test");
  }
};

TEST_P(Attribution, ACommandThatExitsConcurrentlyGetsNoReport) {
  Process source_command(
      make_sandboxed_argv(GetParam().script + "; echo ready; read; false", kAttributionSessionFlags));
  ASSERT_TRUE(source_command.wait_for_output("ready"));
  EXPECT_THAT(run_sandboxed("false", kAttributionSessionFlags),
              AllOf(ExitsWith(1), Not(OutputContains("cordon: "))));
  EXPECT_THAT(source_command.finish(), OutputContains(GetParam().expected_report));
}

TEST_P(Attribution, ACommandThatWasAlreadyRunningGetsNoReport) {
  Process unrelated_command(make_sandboxed_argv("echo ready; read; true", kAttributionSessionFlags));
  ASSERT_TRUE(unrelated_command.wait_for_output("ready"));
  EXPECT_THAT(run_sandboxed(GetParam().script + "; false", kAttributionSessionFlags),
              OutputContains(GetParam().expected_report));
  EXPECT_THAT(unrelated_command.finish(), AllOf(Succeeds(), Not(OutputContains("cordon: "))));
}

INSTANTIATE_TEST_SUITE_P(
    , Attribution,
    testing::Values(
        AttributionCase{"RejectedUpdate", "git pull -q --ff-only", "settings.json has a rejected update"},
        AttributionCase{"Write", "touch .mcp.json", "denied write ~/project/.mcp.json"},
        AttributionCase{"WriteByAnOrphan", "(setsid touch .mcp.json &) 2>&1 | cat",
                        "denied write ~/project/.mcp.json"},
        AttributionCase{"Read", "cat ~/.aws/credentials", "denied read ~/.aws/credentials"},
        AttributionCase{"ProxyClient", "curl -s http://svc.test", "denied connect svc.test:80"},
        AttributionCase{"NameLookup", "getent hosts other.test", "denied connect other.test"},
        AttributionCase{"DirectConnection", "echo > /dev/tcp/10.77.0.2/81", "denied connect 10.77.0.2:81"},
        AttributionCase{"SanitizedRebase", "git rebase -q --root --exec false --exec true",
                        "git-rebase-todo"}),
    testing::PrintToStringParamName());

TEST(Attributions, EachOfTwoFailingCommandsGetsItsOwnHost) {
  Process first(
      make_sandboxed_argv("echo ready; read; curl -fs http://svc.test:81", kAttributionSessionFlags));
  ASSERT_TRUE(first.wait_for_output("ready"));
  EXPECT_THAT(run_sandboxed("curl -fs http://svc.test:82", kAttributionSessionFlags),
              AllOf(OutputContains(":82"), Not(OutputContains(":81"))));
  EXPECT_THAT(first.finish(), AllOf(OutputContains(":81"), Not(OutputContains(":82"))));
}

TEST(Attributions, BackgroundProcessEventsAreLabelledAndChangeNoExitStatus) {
  run_setup(kUpstreamAhead + "mkfifo start done");
  ASSERT_THAT(run_sandboxed("(read < start; git pull -q --ff-only; echo > done) > /dev/null 2>&1 &",
                            kAttributionSessionFlags),
              Succeeds());
  EXPECT_THAT(run_sandboxed("echo > start; read < done", kAttributionSessionFlags),
              AllOf(Succeeds(), OutputContains("background process of an earlier command"),
                    OutputContains("settings.json")));
  EXPECT_THAT(run_sandboxed("true", kAttributionSessionFlags),
              AllOf(Succeeds(), Not(OutputContains("cordon: "))));
}

}  // namespace
}  // namespace cordon::test
