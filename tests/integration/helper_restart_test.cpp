// A helper process that dies is restarted, with the state on which commands depend.
#include <algorithm>
#include <csignal>

#include "support/echo_server.h"
#include "support/proxy_transports.h"
#include "support/upstream.h"

namespace cordon::test {
namespace {

const std::string kFetchByBothTransports = "curl -fsS svc.test && env -i curl -fsS svc.test";
const std::string kRestartedSessionText = "the session has restarted";

// Kills the only process named `name`, and waits until it has exited.
void kill_helper(const std::string& name) {
  const pid_t pid = std::stoi(run_setup("pgrep -o -x -r S,R,D,T " + name));
  ASSERT_EQ(kill(pid, SIGKILL), 0);
  ASSERT_TRUE(wait_until([&] { return !std::ranges::contains(list_other_processes(), pid); }));
}

// Kills the proxy, and waits until its supervisor has reaped it.
void kill_proxy() {
  kill_helper("cordon-proxy");
  ASSERT_TRUE(wait_until([] { return run_native("pgrep -x cordon-proxy").status != 0; }));
}

class HelperRestart : public testing::Test {
 protected:
  static Result run_in_session(const std::string& script, Strings flags = kAllowService) {
    flags.insert(flags.end(), {"--session", "work"});
    return run_sandboxed(script, flags);
  }

 private:
  void TearDown() override { EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds()); }
};

TEST_F(HelperRestart, ASessionKeepsItsNetworkAndItsFilesAfterTheProxyDies) {
  const WebServer server;
  ASSERT_THAT(run_in_session("touch $TMPDIR/mark; " + kFetchByBothTransports),
              AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  kill_proxy();
  EXPECT_THAT(run_in_session("test -e $TMPDIR/mark && " + kFetchByBothTransports),
              AllOf(Succeeds(), OutputContains("the proxy died (Killed)")));
  EXPECT_THAT(run_in_session("curl -fsS other.test"), FailsWith("denied connect other.test"));
}

TEST_F(HelperRestart, APlainRunKeepsItsAnswersToPrompts) {
  const WebServer server;
  const std::string fetch_both_hosts = "curl -fsS svc.test; curl -fsS other.test; ";
  Process command(make_sandboxed_argv(fetch_both_hosts + "echo ready; read; " + fetch_both_hosts),
                  {.terminal = true});
  for (const char* answer : {"y\n", "n\n"}) {
    ASSERT_TRUE(command.wait_for_output("[N] no: "));
    command.send(answer);
  }
  ASSERT_TRUE(command.wait_for_output("ready"));
  kill_proxy();
  command.send("\n");
  const Result result = command.finish();
  EXPECT_EQ(count_occurrences(result.out, "[N] no: "), 2) << result;
  EXPECT_EQ(count_occurrences(result.out, "hello from svc.test"), 2) << result;
  EXPECT_THAT(result, Not(OutputContains("hello from other.test")));
}

TEST_F(HelperRestart, ACachedAddressStillLeadsToItsHost) {
  const WebServer server;
  const Strings flags{"--allow-domain", "svc.test", "--allow-domain", "other.test"};
  const auto resolve_name = [&](const std::string& name) {
    return run_in_session("getent ahostsv4 " + name + " | head -1 | cut -d' ' -f1 | tr -d '\\n'", flags).out;
  };
  const std::string address = resolve_name("svc.test");
  ASSERT_THAT(address, StartsWith("198.18."));
  kill_proxy();
  EXPECT_THAT(resolve_name("other.test"), AllOf(StartsWith("198.18."), Not(address)));
  EXPECT_THAT(run_in_session("env -i curl -fsS --resolve svc.test:80:" + address + " svc.test", flags),
              OutputContains("hello from svc.test"));
}

TEST_F(HelperRestart, AConnectThatWaitsForTheDeadProxyFails) {
  const WebServer server;
  const std::string connect_command = "tcp exchange " + kServiceAddress + ":80 < /dev/null";
  Process command(make_sandboxed_argv(
      connect_command + " && echo ready; read; " + connect_command + "; echo failed; " + connect_command,
      {"--allow-domain", kServiceAddress}));
  ASSERT_TRUE(command.wait_for_output("ready"));
  ASSERT_EQ(kill(find_proxy_pid(), SIGSTOP), 0);
  command.send("\n");
  // The stopped proxy leaves the broker's `Dial` unread.
  ASSERT_TRUE(wait_until(
      [] { return run_native("ss -xp | grep cordon-proxy | awk '$3 > 0' | grep -q .").status == 0; }));
  ASSERT_EQ(kill(find_proxy_pid(), SIGKILL), 0);
  EXPECT_THAT(command.finish(), AllOf(Succeeds(), OutputContains(strerror(ENETDOWN))));
}

TEST_F(HelperRestart, APublishedPortWorksAfterTheProxyDies) {
  const Strings flags{"--publish", "8123"};
  ASSERT_THAT(run_in_session("python3 -m http.server -b 127.0.0.1 8123 &> /dev/null & "
                             "until curl -fs 127.0.0.1:8123; do sleep 0.05; done",
                             flags),
              Succeeds());
  EXPECT_THAT(run_native("curl -fsS 127.0.0.1:8123"), Succeeds());
  kill_proxy();
  EXPECT_THAT(run_native("curl -fsS 127.0.0.1:8123"), Succeeds());
}

TEST_F(HelperRestart, AProxyThatKeepsDyingClosesTheNetworkOfAPlainRun) {
  const WebServer server;
  Process command(
      make_sandboxed_argv("for _ in 1 2 3 4; do curl -fsS svc.test; read; done; curl -fsS svc.test || env -i "
                          "curl -fsS svc.test || "
                          "tcp exchange " +
                              kServiceAddress + ":80",
                          {"--allow-domain", "*"}));
  for (int count = 0; count < 4; ++count) {
    ASSERT_TRUE(command.wait_for_output("hello from svc.test"));
    kill_proxy();
    command.send("\n");
  }
  EXPECT_THAT(command.finish(),
              FailsWith("the network was closed: the proxy died (Killed) after 3 restarts"));
}

TEST_F(HelperRestart, AProxyThatKeepsDyingGivesTheNextCommandANewSandbox) {
  const WebServer server;
  for (int count = 0; count < 4; ++count) {
    ASSERT_THAT(run_in_session(kFetchByBothTransports),
                AllOf(Succeeds(), Not(OutputContains(kRestartedSessionText))));
    kill_proxy();
  }
  EXPECT_THAT(run_in_session(kFetchByBothTransports),
              AllOf(Succeeds(), OutputContains("after 3 restarts"), OutputContains(kRestartedSessionText)));
}

TEST_F(HelperRestart, ADeadTlsProxyGivesTheNextCommandANewSandbox) {
  const EchoServer server;
  // The TLS proxy dies once before its first connection, and once afterwards.
  ASSERT_THAT(run_in_session("true", make_inspection_flags()), Prints(""));
  for (int count = 0; count < 2; ++count) {
    kill_helper("cordon-inspect");
    EXPECT_THAT(run_in_session("curl -fsS https://svc.test", make_inspection_flags()),
                AllOf(Succeeds(), OutputContains("the proxy died (Killed), so " + kRestartedSessionText)));
  }
}

TEST_F(HelperRestart, GitWorksAfterTheProvenanceServiceDiesInAPlainRun) {
  run_setup("git init -q");
  const std::string make_repository = "git init -q sub; git -C sub commit -q --allow-empty -m two";
  Process command(make_sandboxed_argv("set -e; git commit -q --allow-empty -m one; echo ready; read; " +
                                      make_repository));
  ASSERT_TRUE(command.wait_for_output("ready"));
  kill_helper("cordon-history");
  command.send("\n");
  EXPECT_THAT(command.finish(), AllOf(Succeeds(), OutputContains("cordon-history died, and was restarted")));
  EXPECT_EQ(run_setup("git -C sub log --format=%s"), "two\n");
}

TEST_F(HelperRestart, ARestartedProvenanceServiceStillEnforcesRejectedUpdates) {
  run_setup(kUpstreamAhead);
  ASSERT_THAT(run_in_session("git pull -q --ff-only"), ExitsWith(125));
  kill_helper("cordon-history");
  EXPECT_THAT(run_in_session("echo mine > notes; git commit -qam mine"),
              AllOf(Succeeds(), OutputContains("was restarted"), Not(OutputContains(kRestartedSessionText))));
  EXPECT_EQ(run_setup(kDiffAgainstUpstream + "; git show HEAD:notes"), "mine\n");
}

TEST_F(HelperRestart, ARejectionThatDiesWithTheProvenanceServiceStillFailsTheRun) {
  run_setup(kUpstreamAhead);
  Process command(make_sandboxed_argv(
      "git pull -q --ff-only; echo ready; read; echo mine > notes; git commit -qam mine"));
  ASSERT_TRUE(command.wait_for_output("ready"));
  kill_helper("cordon-history");
  command.send("\n");
  EXPECT_THAT(command.finish(), AllOf(ExitsWith(125), OutputContains("may be unreported")));
  EXPECT_EQ(run_setup(kDiffAgainstUpstream + "; git show HEAD:notes"), "mine\n");
}

TEST_F(HelperRestart, AProvenanceServiceThatKeepsDyingIsNotRestarted) {
  run_setup("git init -q");
  const std::string commit_command = "git commit -q --allow-empty -m message";
  for (int count = 0; count < 4; ++count) {
    ASSERT_THAT(run_in_session(commit_command), Succeeds());
    kill_helper("cordon-history");
  }
  for (int count = 0; count < 2; ++count)
    EXPECT_THAT(run_in_session(commit_command), FailsWith("cordon-history died after 3 restarts"));
  EXPECT_THAT(run_in_session("git log --oneline | wc -l"), Prints("4\n"));
}

}  // namespace
}  // namespace cordon::test
