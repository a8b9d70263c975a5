// Verifies the test environment, on which every other integration test depends.
#include "base/files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

TEST(Harness, ProgramsRunAsAnUnprivilegedUserInATemporaryProject) {
  EXPECT_THAT(run_native("id -un; pwd; ls -A . /tmp/ | wc -l"), Prints("tester\n" + kProject + "\n3\n"));
  EXPECT_THAT(run_native("grep CapPrm /proc/self/status"), Prints("CapPrm:\t0000000000000000\n"));
  EXPECT_THAT(list_other_processes(), IsEmpty());
}

TEST(Harness, EtcCanBeChanged) {
  EXPECT_FALSE(path_exists("/etc/claude-code"));
  for (const std::string name : {"claude-code/managed-settings.json", "hosts", "ssh/ssh_config.d/a.conf"}) {
    write_text_as_admin("/etc/" + name, "changed");
    EXPECT_THAT(run_native("cat /etc/" + name), Prints("changed"));
  }
}

TEST(Harness, TheServiceIsAnotherMachine) {
  const Server server(Machine::service, 80, [](int connection) { write_all(connection, "hello"); });
  ASSERT_TRUE(wait_for_port(Machine::service, 80));
  EXPECT_THAT(run_native("cat </dev/tcp/svc.test/80"), Prints("hello"));
  EXPECT_THAT(run_native("cat </dev/tcp/" + kHostAddress + "/80"), OutputContains("Connection refused"));
}

TEST(Harness, ATerminalCarriesKeysAndSignals) {
  Process process(make_native_argv("stty size; exec sed -u s/in/out/"), {.terminal = true});
  ASSERT_TRUE(process.wait_for_output("24 80"));
  process.send("in\n");
  ASSERT_TRUE(process.wait_for_output("out"));
  process.send("\x03");
  EXPECT_THAT(process.finish(), ExitsWith(130));
}

TEST(Harness, ACallerCanBeRoot) {
  if (!has_real_root()) GTEST_SKIP() << "needs root";
  EXPECT_THAT(run_native("id -u; touch /etc/made", {.as_root = true}), Prints("0\n"));
  EXPECT_THAT(run_native("touch /etc/made"), FailsWithErrno(EACCES));
}

}  // namespace
}  // namespace cordon::test
