// Services on the sandbox's loopback, on the host's loopback, and on Unix sockets.
#include "support/proxy_transports.h"

namespace cordon::test {
namespace {

// Returns a command that serves HTTP on port 3000 of `address` and prints "up" once it listens.
std::string make_dev_server_command(const std::string& address) {
  return "node -e \"require('http').createServer((_, r) => r.end('inside')).listen(3000, '" + address +
         "', () => console.log('up'))\"";
}

TEST(LocalServices, AServerInsideHasAPrivateLoopback) {
  const Server same_port(Machine::host, 3000, make_reply_handler("host"));
  add_host_name("127.0.0.1", "app.test");
  EXPECT_THAT(
      run_sandboxed(
          "read < <(" + make_dev_server_command("::") + ")\n" +
          "for host in localhost 127.0.0.1 [::1] $(uname -n) app.test; do curl -fsS $host:3000; done"),
      AllOf(Prints("insideinsideinsideinsideinside"), Not(OutputContains("cordon: "))));
}

TEST(LocalServices, AProgramCanLearnItsOwnAddress) {
  const std::string script = "node -e \"const s = require('dgram').createSocket('udp4'); s.connect(80, '" +
                             kServiceAddress + "', () => { console.log(s.address().address); s.close() })\"";
  EXPECT_THAT(run_sandboxed(script), Prints(host_has_namespaces() ? "198.18.0.1\n" : "127.0.0.1\n"));
}

TEST(LocalServices, AllowLocalPortsReachesThatPortOfTheHostAndNoOther) {
  const Server granted(Machine::host, 3002, make_reply_handler("granted"));
  const Server other(Machine::host, 3003, make_reply_handler("other"));
  const Strings flags = make_sandbox_flags(R"({"network": {"allowLocalPorts": [3002]}})");
  // A direct connection finds no listener in the sandbox, and the proxy denies a loopback address.
  const auto denied_connect = AnyOf(FailsWith("Couldn't connect"), FailsWith("is a loopback address"));
  for (const std::string curl :
       {"curl -fsS localhost", "curl -fsS 127.0.0.1", "curl -fsS --noproxy '' localhost"}) {
    EXPECT_THAT(run_sandboxed(curl + ":3002", flags), Prints("granted"));
    EXPECT_THAT(run_sandboxed(curl + ":3003", flags), denied_connect);
    EXPECT_THAT(run_sandboxed(curl + ":3002"), denied_connect);
  }
  EXPECT_THAT(run_sandboxed("curl -fsS --noproxy '' localhost:3003"), OutputContains("--allow-port 3003"));
}

TEST(LocalServices, PublishExposesAServerOnTheHostsLoopbackOnly) {
  for (const std::string address : {"127.0.0.1", "::1"}) {
    Process server(
        make_sandboxed_argv(make_dev_server_command(address) + " & read; kill $!", {"--publish", "3000"}));
    ASSERT_TRUE(server.wait_for_output("up"));
    EXPECT_THAT(run_native("curl -fsS 127.0.0.1:3000 'http://[::1]:3000'"), Prints("insideinside"));
    EXPECT_THAT(run_native("curl -fsS " + kHostAddress + ":3000", {.machine = Machine::service}),
                FailsWith("Couldn't connect"));
    EXPECT_THAT(server.finish(), Succeeds());
  }
  Process unpublished(make_sandboxed_argv(make_dev_server_command("0.0.0.0")));
  ASSERT_TRUE(unpublished.wait_for_output("up"));
  EXPECT_THAT(run_native("curl -fsS localhost:3000"), FailsWith("Couldn't connect"));
}

TEST(LocalServices, APublishedPortAcceptsManyConcurrentClients) {
  Process server(make_sandboxed_argv("echo early; read; " + make_dev_server_command("127.0.0.1"),
                                     {"--publish", "3000"}));
  ASSERT_TRUE(server.wait_for_output("early"));
  EXPECT_THAT(run_native("curl -fsS localhost:3000"), FailsWithErrno(ECONNRESET))
      << "the sandbox has no listener yet";
  server.send("\n");
  ASSERT_TRUE(server.wait_for_output("up"));
  EXPECT_THAT(run_native("tcp hold 127.0.0.1:3000 400"), Prints("open\n400\n"));
}

TEST(LocalServices, APublishedPortThatIsInUseStopsTheRun) {
  const Server conflicting_server(Machine::host, 3000, make_reply_handler("host"));
  EXPECT_THAT(run_sandboxed("touch ran", {"--publish", "3000"}),
              AllOf(ExitsWith(125), OutputContains("--publish 3000")));
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(run_sandboxed("touch ran", {"--publish", "3001"}), Succeeds());
}

TEST(LocalServices, JestWorksWithWatchman) {
  write_text("package.json", R"({"jest": {"transform": {}}})");
  write_text(".watchmanconfig", "{}");
  write_text("sum.test.js", "test('sum', () => expect(1 + 1).toBe(2));");
  const Result result =
      run_sandboxed("/opt/tools/node_modules/.bin/jest --watchman && watchman --no-spawn watch-list", {},
                    {.timeout = std::chrono::minutes(2)});
  EXPECT_THAT(result, AllOf(Succeeds(), OutputContains("1 passed")));
  EXPECT_THAT(result.out, HasSubstr(kProject)) << "jest did not use watchman";
}

TEST(LocalServices, ARootEquivalentSocketCausesAWarning) {
  const auto run_with_allowed_socket = [](const std::string& path) {
    return run_sandboxed("true",
                         make_sandbox_flags(R"({"network": {"allowUnixSockets": [")" + path + "\"]}}"));
  };
  EXPECT_THAT(run_with_allowed_socket("~/docker.sock"),
              AllOf(Succeeds(), OutputContains("equivalent to root access")));
  EXPECT_THAT(run_with_allowed_socket("~/database.sock"), AllOf(Succeeds(), Not(OutputContains("cordon: "))));
}

}  // namespace
}  // namespace cordon::test
