// A descriptor that a command's arguments name is passed into the sandbox, and no other is.
#include "support/testing.h"

namespace cordon::test {
namespace {

// The parameter is the command that starts a sandbox, up to and including "--".
class NamedDescriptors : public testing::TestWithParam<std::string> {
  void TearDown() override { EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds()); }
};

TEST_P(NamedDescriptors, ProcessSubstitutionWorksInBothDirections) {
  EXPECT_THAT(run_native(GetParam() + "cat <(echo one) <(echo two)"), Prints("one\ntwo\n"));
  EXPECT_THAT(run_native(GetParam() + "grep --file=<(echo b) <(echo a; echo b)"), Prints("b\n"));
  EXPECT_THAT(run_native(GetParam() + "dd status=none if=<(echo hi) of=>(tr a-z A-Z); wait $!"),
              Prints("HI\n"));
}

TEST_P(NamedDescriptors, EachKeepsItsNumber) {
  std::string redirections;
  std::string paths;
  for (int fd = 3; fd <= 12; ++fd) {
    redirections += " " + std::to_string(fd) + "< <(echo -n " + std::to_string(fd) + ",)";
    paths += " /proc/self/fd/" + std::to_string(15 - fd);
  }
  EXPECT_THAT(run_native(GetParam() + "cat" + paths + redirections), Prints("12,11,10,9,8,7,6,5,4,3,"));
}

TEST_P(NamedDescriptors, EveryOtherDescriptorStaysClosed) {
  const std::string prefix = "exec 7< /etc/passwd 8< /etc/passwd; ";
  // cordon's own descriptors have numbers such as 4 and 5.
  const std::string list_command = "sh -c 'ls /proc/self/fd' /dev/fd/7 /dev/fd/4 /dev/fd/5 x/dev/fd/8";
  EXPECT_THAT(run_native(prefix + list_command), Prints("0\n1\n2\n3\n7\n8\n"));
  EXPECT_THAT(run_native(prefix + GetParam() + list_command), Prints("0\n1\n2\n3\n7\n"));
  EXPECT_THAT(run_native(prefix + GetParam() + "sh -c 'cat /dev/fd/8'"), FailsWithErrno(ENOENT));
}

TEST_P(NamedDescriptors, ADirectoryIsRejected) {
  EXPECT_THAT(run_native("ls -d /dev/fd/7 7< ~"), Succeeds());
  EXPECT_THAT(run_native(GetParam() + "ls -d /dev/fd/7 7< ~"),
              AllOf(ExitsWith(125), OutputContains("/dev/fd/7 is a directory")));
}

TEST_P(NamedDescriptors, AReadOnlyDescriptorCannotBeReopenedForWriting) {
  write_text("~/other/file", "old\n");
  const std::string overwrite_command = "sh -c 'cat $0 && echo new > $0' /dev/fd/7 7< ~/other/file";
  EXPECT_THAT(run_native(GetParam() + overwrite_command),
              AllOf(FailsWithErrno(EROFS), OutputContains("old")));
  EXPECT_EQ(read_text("~/other/file"), "old\n");
  run_setup(overwrite_command);
  EXPECT_EQ(read_text("~/other/file"), "new\n");
}

INSTANTIATE_TEST_SUITE_P(, NamedDescriptors,
                         testing::Values("cordon run -- ", "cordon run --session work -- "),
                         [](const auto& parameter) { return parameter.index == 0 ? "Plain" : "Session"; });

TEST(NamedDescriptorsInSession, ATerminalOrTooManyAreRejected) {
  EXPECT_THAT(run_native("cordon run -- test -t 7 -a -e /dev/fd/7 7<&0", {.terminal = true}), Succeeds());
  EXPECT_THAT(run_native("cordon run --session work -- cat /dev/fd/7 7<&0", {.terminal = true}),
              AllOf(ExitsWith(125), OutputContains("cannot have a terminal")));
  std::string arguments;
  for (int count = 0; count < 11; ++count) arguments += " <(true)";
  EXPECT_THAT(run_native("cordon run -- cat" + arguments), Succeeds());
  EXPECT_THAT(run_native("cordon run --session work -- cat" + arguments),
              AllOf(ExitsWith(125), OutputContains("at most 10")));
}

}  // namespace
}  // namespace cordon::test
