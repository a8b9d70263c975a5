// A command reaches only the allowed remote hosts, over every proxy transport.
#include <netinet/in.h>

#include "base/files.h"
#include "base/format.h"
#include "support/proxy_transports.h"

namespace cordon::test {
namespace {

class HostList : public ProxyTransportTest {
  WebServer server_;
};
INSTANTIATE_TEST_SUITE_P(Network, HostList, ProxyTransportTest::get_transports(),
                         ProxyTransportTest::get_test_name);

TEST_P(HostList, NothingIsAllowedByDefaultAndTheReportNamesTheSetting) {
  for (const Strings& flags : {Strings{}, make_sandbox_flags(R"({"network": {"allowedDomains": []}})")}) {
    EXPECT_THAT(run_sandboxed(make_curl_command("http://svc.test"), flags),
                AllOf(Fails(), OutputContains("--allow-domain svc.test")));
  }
  EXPECT_THAT(WebServer::get_request_log(), IsEmpty());
  for (const char* url : {"http://svc.test", "https://svc.test", "--tls-max 1.2 https://SVC.test."}) {
    EXPECT_THAT(run_sandboxed(make_curl_command(url), kAllowService),
                AllOf(PrintsServerGreeting("svc.test"), Not(OutputContains("cordon"))));
  }
}

TEST_P(HostList, ADenyWinsAndAPortNarrows) {
  const Strings flags = {"--allow-domain", "*.test",        "--deny-domain",
                         "other.test",     "--deny-domain", "svc.test:80"};
  EXPECT_THAT(run_sandboxed(make_curl_command("https://OTHER.test."), flags),
              AllOf(Fails(), OutputContains("deniedDomains")));
  EXPECT_THAT(run_sandboxed(make_curl_command("http://svc.test"), flags),
              AllOf(Fails(), OutputContains("deniedDomains")));
  EXPECT_THAT(run_with_events(make_curl_command("http://svc.test"), {"--allow-domain", "svc.test:443"}),
              IsDeniedBy("unlisted-host"));
  EXPECT_THAT(WebServer::get_request_log(), IsEmpty());
  EXPECT_THAT(run_sandboxed(make_curl_command("https://svc.test"), flags), PrintsServerGreeting("svc.test"));
}

TEST_P(HostList, AnAddressNeedsAnEntryOfItsOwn) {
  EXPECT_THAT(run_sandboxed(make_curl_command(kServiceAddress), kAllowService),
              AllOf(Fails(), OutputContains(kServiceAddress + ":80")));
  EXPECT_THAT(run_sandboxed(make_curl_command(kServiceAddress), {"--allow-domain", kServiceAddress}),
              PrintsServerGreeting(kServiceAddress));
}

TEST_P(HostList, AnAllowedNameMayNotResolveToThisMachine) {
  const Server local_server(Machine::host, 8000, make_reply_handler("private"));
  add_host_name(kHostAddress, "own.test");
  const std::string script = make_curl_command("own.test:8000");
  EXPECT_THAT(run_sandboxed(script, {"--allow-domain", "own.test"}),
              AllOf(Fails(), OutputContains("of this machine")));
  EXPECT_THAT(run_sandboxed(script, {"--allow-domain", "own.test", "--allow-domain", kHostAddress}),
              Prints("private"));
}

TEST_P(HostList, ADeniedRangeHoldsForAnAllowedName) {
  const auto with_range = [](const std::string& range) {
    return make_sandbox_flags(
        R"({"network": {"allowedDomains": ["svc.test"], "deniedResolvedAddresses": [")" + range + "\"]}}");
  };
  EXPECT_THAT(run_sandboxed(make_curl_command("svc.test"), with_range("10.0.0.0/8")),
              AllOf(Fails(), OutputContains("10.0.0.0/8")));
  EXPECT_THAT(run_sandboxed(make_curl_command("svc.test"), with_range("10.78.0.0/16")),
              PrintsServerGreeting("svc.test"));
}

TEST_P(HostList, TheHostHeaderMustAgreeOnEveryRequest) {
  const std::string second_request = " --next " +
                                     make_curl_command("").substr(make_curl_command("").find("-fsS")) +
                                     "-H 'Host: other.test' svc.test/2";
  EXPECT_THAT(run_sandboxed(make_curl_command("svc.test/1" + second_request), kAllowService),
              AllOf(Fails(), OutputContains("hello from svc.test"),
                    OutputContains("Host header is for another host")));
  EXPECT_EQ(WebServer::get_request_log(), "svc.test /1\n");
  EXPECT_THAT(run_native("curl -fsS -H 'Host: other.test' svc.test"), PrintsServerGreeting("other.test"));
}

TEST_P(HostList, TheTlsServerNameMustAgree) {
  const std::string request = "--connect-to other.test:443:svc.test:443 https://other.test";
  EXPECT_THAT(run_sandboxed(make_curl_command(request), kAllowService),
              AllOf(Fails(), OutputContains("TLS server name is for another host")));
  EXPECT_THAT(WebServer::get_request_log(), IsEmpty());
  EXPECT_THAT(run_native("curl -fsS " + request), PrintsServerGreeting("other.test"));
}

TEST_P(HostList, ALargeDownloadArrivesIntact) {
  run_setup("mkdir files; head -c 20M /dev/urandom > files/big", {.cwd = WebServer::kDirectory});
  const std::string compare_command = " | cmp - " + WebServer::kDirectory + "/files/big";
  for (const std::string scheme : {"http", "https"}) {
    EXPECT_THAT(
        run_sandboxed(make_curl_command(scheme + "://svc.test/files/big" + compare_command), kAllowService),
        Succeeds());
  }
}

TEST(Network, OneProxyConnectionServesSeveralHostsEachByItsRule) {
  const WebServer server;
  const std::string script = "curl -sS svc.test other.test svc.test";
  EXPECT_THAT(run_sandboxed(script, {"--allow-domain", "*.test"}),
              Prints("hello from svc.test\nhello from other.test\nhello from svc.test\n"));
  EXPECT_THAT(run_sandboxed(script, kAllowService).out,
              AllOf(HasSubstr("blocked other.test:80"), Not(HasSubstr("from other"))));
}

TEST(Network, AnAllowedNameMayNotResolveToTheHostsLoopback) {
  const Server local_server(Machine::host, 8000, make_reply_handler("private"));
  add_host_name("127.0.0.1", "loop.test");
  const std::string script = "curl -fsS --noproxy '' loop.test:8000";
  EXPECT_THAT(run_sandboxed(script, {"--allow-domain", "loop.test"}),
              AllOf(Fails(), OutputContains("a loopback address")));
  EXPECT_THAT(run_sandboxed(script, {"--allow-domain", "loop.test", "--allow-port", "8000"}),
              Prints("private"));
}

// Records the UDP datagrams that arrive at a port.
class DatagramRecorder {
 public:
  DatagramRecorder(Machine machine, uint16_t port) {
    const ScopedMachine on_machine(machine);
    socket_ = Fd(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
    EXPECT_EQ(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }

  const std::string& read_received() {
    std::array<char, 1024> bytes{};
    for (ssize_t size = 0; (size = recv(socket_.get(), bytes.data(), bytes.size(), 0)) > 0;)
      received_.append(bytes.data(), size);
    return received_;
  }

 private:
  Fd socket_;
  std::string received_;
};

TEST(Network, NoQueryLeavesForANameThatIsNotApproved) {
  DatagramRecorder name_server(Machine::host, 53);
  // On a terminal the user could still approve the name, so the lookup succeeds.
  EXPECT_THAT(run_sandboxed("getent hosts secret.example", {}, {.terminal = true}), Succeeds());
  EXPECT_THAT(run_with_events("getent hosts secret.example || curl -fs secret.example", kAllowService),
              IsDeniedBy("unlisted-host"));
  const Process control(
      make_sandboxed_argv("getent hosts approved.example", {"--allow-domain", "approved.example"}));
  ASSERT_TRUE(wait_until([&] { return name_server.read_received().contains("approved"); }));
  EXPECT_THAT(name_server.read_received(), Not(HasSubstr("secret")));
}

TEST(Network, NoDatagramLeavesEvenForAnApprovedHost) {
  for (const uint16_t port : {53, 443}) {
    DatagramRecorder service(Machine::service, port);
    const auto make_send_command = [&](const std::string& payload) {
      return format_text("for to in svc.test {}; do echo {} > /dev/udp/$to/{}; done", kServiceAddress,
                         payload, port);
    };
    run_sandboxed(make_send_command("secret"), {"--allow-domain", "*"});
    run_setup(make_send_command("control"));
    ASSERT_TRUE(wait_until([&] { return !service.read_received().empty(); }));
    EXPECT_THAT(service.read_received(), Not(HasSubstr("secret")));
  }
}

}  // namespace
}  // namespace cordon::test
