// Every interface reports the end of a command alike. rejected_updates_test.cpp covers rejected updates.
#include "support/interfaces.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

class CommandResultThrough : public testing::TestWithParam<Interface> {};

TEST_P(CommandResultThrough, ACommandCannotFloodTheReportWithNotices) {
  // Each write to a file that has a hard link outside the project causes one notice.
  run_setup("mkdir ~/store; for i in {1..50}; do touch ~/store/$i; ln ~/store/$i file$i; done");
  const Result result = run_through(GetParam(), "for i in {1..50}; do echo new >> file$i; done");
  EXPECT_THAT(result, AllOf(Succeeds(), OutputContains("and 10 more notices")));
  EXPECT_EQ(count_occurrences(result.out + result.err, "is now a separate copy"), 40);
}

// The library passes each notice to a callback, and formats no report.
INSTANTIATE_TEST_SUITE_P(, CommandResultThrough,
                         testing::Values(Interface::run, Interface::session, Interface::mcp, Interface::hook),
                         testing::PrintToStringParamName());

TEST(CommandResult, AFloodOfNoticesDoesNotHideTheTimeout) {
  run_setup("mkdir ~/store; for i in {1..50}; do touch ~/store/$i; ln ~/store/$i file$i; done");
  EXPECT_THAT(run_sandboxed("for i in {1..50}; do echo new >> file$i; done; sleep 1000", {"--timeout", "3"}),
              AllOf(ExitsWith(124), OutputContains("more notices"), OutputContains("raise --timeout")));
}

}  // namespace
}  // namespace cordon::test
