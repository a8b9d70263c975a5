// Tests the exit status and the report with which every interface finishes a command.
#include "report/command_result.h"

#include <sys/wait.h>

#include <csignal>

#include "report/report.h"
#include "unit/example_policy.h"

namespace cordon::example {
namespace {

TEST(CommandResults, WithoutRejectedUpdatesTheStatusIsTheCommands) {
  Report report;
  EXPECT_EQ(CommandResult(W_EXITCODE(3, 0), {}).finish(report), 3);
  EXPECT_EQ(CommandResult(W_EXITCODE(0, SIGKILL), {}).finish(report), 137);
  EXPECT_THAT(report.format_lines(true), testing::IsEmpty());
}

TEST(CommandResults, ARejectedUpdateOverridesTheStatusUnlessTheCommandWasInterrupted) {
  const std::vector<RejectedFileUpdate> updates{{.path = "/project/.mcp.json"}};
  Report report;
  EXPECT_EQ(CommandResult(W_EXITCODE(0, 0), updates).finish(report), 125);
  EXPECT_EQ(CommandResult(W_EXITCODE(1, 0), updates).finish(report), 125);
  EXPECT_EQ(CommandResult(W_EXITCODE(124, 0), updates).finish(report), 124);
  EXPECT_EQ(CommandResult(W_EXITCODE(0, SIGINT), updates).finish(report), 130);
}

TEST(CommandResults, ARejectedUpdateIsReportedAfterAnyNumberOfNotices) {
  Report report;
  for (int index = 0; index < 100; ++index) report.add_notice(std::to_string(index));
  EXPECT_EQ(CommandResult(0, {{.path = "/project/.mcp.json"}}).finish(report), 125);
  EXPECT_THAT(report.format_lines(true).back(), testing::StartsWith("/project/.mcp.json was not written"));
}

}  // namespace
}  // namespace cordon::example
