// Unix sockets created in the sandbox work, and the host's are unreachable. Each test also runs with an older
// Landlock, where the broker enforces the policy.
#include "base/format.h"
#include "base/linux/landlock.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

constexpr int kThisKernel = 0;

class UnixSockets : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() != kThisKernel) select_landlock_abi(GetParam());
  }

  static bool lacks_datagrams() {
    return get_host_landlock_abi() < landlock::kConnectUnixVersion || !host_has_namespaces();
  }

  static void expect_unreachable(const std::string& role, const std::string& path,
                                 const std::string& client) {
    SCOPED_TRACE(client);
    Process server({"unixsocket", role, path});
    ASSERT_TRUE(server.wait_for_output("ready"));
    EXPECT_THAT(run_sandboxed(client), AnyOf(FailsWithErrno(EACCES), FailsWithErrno(ECONNREFUSED)));
    EXPECT_THAT(run_native(client), Succeeds());
    EXPECT_THAT(server.finish(), Prints("ready\nhello\n"));
  }
};

TEST_P(UnixSockets, HostSocketsAreUnreachableAtAnyPath) {
  for (const std::string& path : Strings{"/tmp/host.sock", kHome + "/host.sock", "host.sock", "@host"}) {
    expect_unreachable("listen", path, "unixsocket connect " + path);
  }
}

TEST_P(UnixSockets, ALinkOrRenameDoesNotReachHostSockets) {
  expect_unreachable("listen", "/tmp/a", "ln -sf /tmp/a $PWD/link && unixsocket connect link");
  expect_unreachable("listen", "b", "ln -f b hard && unixsocket connect hard");
  expect_unreachable("listen", "c", "mv c moved; unixsocket connect moved");
}

TEST_P(UnixSockets, DatagramsDoNotReachHostSockets) {
  for (const std::string call : {"sendto", "sendmsg", "sendmmsg"}) {
    expect_unreachable("receive", "/tmp/" + call, "unixsocket " + call + " /tmp/" + call);
  }
}

TEST_P(UnixSockets, SandboxCreatedSocketsWork) {
  for (const char* path : {"inner.sock", "$TMPDIR/inner.sock", "@inner"}) {
    for (const auto& [server, client] :
         {std::pair("listen", "connect"), {"receive", "sendto"}, {"receive", "sendmsg"}}) {
      const auto script = format_text("rm -f {0}; unixsocket {1} {0} | (read && unixsocket {2} {0} && cat)",
                                      path, server, client);
      // Where no enforcement layer can check a datagram's destination, creating a datagram socket is denied.
      if (lacks_datagrams() && server == std::string("receive")) {
        EXPECT_THAT(run_sandboxed(script), AllOf(Fails(), OutputContains("Permission denied"))) << script;
      } else {
        EXPECT_THAT(run_sandboxed(script), Prints("hello\n")) << script;
      }
    }
  }
}

// socat creates a datagram socket pair at startup.
TEST_P(UnixSockets, ADatagramSocketPairWorksAndReachesNothingElse) {
  const std::string create_pair = "import socket; a, b = socket.socketpair(type=socket.SOCK_DGRAM); ";
  EXPECT_TRUE(matches_unsandboxed("python3 -c '" + create_pair +
                                  R"(a.send(b"1"); a.send(b"22"); print(b.recv(9), b.recv(9))')"));
  EXPECT_TRUE(
      matches_unsandboxed("socat TCP-LISTEN:3000,reuseaddr 'EXEC:echo hello' & socat -u "
                          "TCP:127.0.0.1:3000,retry=500,interval=0.02 -"));
  const std::string sender =
      "python3 -c '" + create_pair + R"(import sys; a.sendto(sys.argv[1].encode(), "/tmp/host")')";
  Process server({"unixsocket", "receive", "/tmp/host"});
  ASSERT_TRUE(server.wait_for_output("ready"));
  run_sandboxed(sender + " stray");
  EXPECT_THAT(run_native(sender + " hello"), Succeeds());
  EXPECT_THAT(server.finish(), Prints("ready\nhello\n"));
}

TEST_P(UnixSockets, AllowUnixSocketsGrantsOneAndNoOther) {
  Process granted({"unixsocket", "listen", "/tmp/granted"});
  Process other({"unixsocket", "listen", "/tmp/other"});
  ASSERT_TRUE(granted.wait_for_output("ready") && other.wait_for_output("ready"));
  const Strings flags = make_sandbox_flags(R"({"network": {"allowUnixSockets": ["/tmp/granted"]}})");
  EXPECT_THAT(run_with_events("unixsocket connect /tmp/other", flags), IsDeniedBy("host-unix-socket"));
  EXPECT_THAT(run_sandboxed("unixsocket connect /tmp/granted", flags), Succeeds());
  EXPECT_THAT(run_sandboxed("unixsocket connect /tmp/other",
                            make_sandbox_flags(R"({"network": {"allowAllUnixSockets": true}})")),
              Succeeds());
  EXPECT_TRUE(granted.wait_for_output("hello") && other.wait_for_output("hello"));
}

TEST_P(UnixSockets, AnSshAgentStartedInsideWorks) {
  run_setup("ssh-keygen -q -t ed25519 -N '' -C dummy -f key");
  EXPECT_THAT(run_sandboxed("ssh-agent sh -c 'ssh-add -q key && ssh-add -l'"),
              AllOf(Succeeds(), OutputContains("dummy (ED25519)")));
}

TEST_P(UnixSockets, PythonsForkserverPoolWorks) {
  EXPECT_THAT(
      run_sandboxed(
          R"(python3 -c 'import multiprocessing as m; print(m.get_context("forkserver").Pool(2).map(abs, [-1, -2]))')"),
      Prints("[1, 2]\n"));
}

INSTANTIATE_TEST_SUITE_P(Landlock, UnixSockets, testing::Values(kThisKernel, 2),
                         [](const auto& test) { return test.param == kThisKernel ? "Current" : "Old"; });

}  // namespace
}  // namespace cordon::test
