// Traffic is routed through the caller's or the organisation's upstream proxy, and the domain lists still
// apply.
#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

// Runs tinyproxy on port 3128 and microsocks on port 1080. With `requires_login`, the credentials are
// tester:pass-word and tester:p@ss respectively.
class ParentProxyServers {
 public:
  ParentProxyServers(Machine machine, bool requires_login) {
    write_text("/var/tmp/tinyproxy.conf", std::string("Port 3128\nListen 0.0.0.0\nLogLevel Connect\n") +
                                              (requires_login ? "BasicAuth tester pass-word\n" : ""));
    http_.emplace(Strings{"tinyproxy", "-d", "-c", "/var/tmp/tinyproxy.conf"}, Options{.machine = machine});
    socks_.emplace(
        make_native_argv(std::string("exec microsocks 2>&1") + (requires_login ? " -u tester -P p@ss" : "")),
        Options{.machine = machine});
    EXPECT_TRUE(wait_for_port(machine, 3128) && wait_for_port(machine, 1080));
  }

  Process& http() { return http_.value(); }    // NOLINT(bugprone-unchecked-optional-access)
  Process& socks() { return socks_.value(); }  // NOLINT(bugprone-unchecked-optional-access)

 private:
  std::optional<Process> http_;
  std::optional<Process> socks_;
};

const std::string kHttpParent = "http://tester:pass-word@" + kServiceAddress + ":3128";
const std::string kSocksParent = "socks5h://tester:p%40ss@" + kServiceAddress + ":1080";

class UpstreamProxy : public ProxyTransportTest {
  WebServer server_;
};
INSTANTIATE_TEST_SUITE_P(Network, UpstreamProxy, ProxyTransportTest::get_transports(),
                         ProxyTransportTest::get_test_name);

TEST_P(UpstreamProxy, TheCallersProxyIsChainedAndTheListStillApplies) {
  ParentProxyServers parent_proxies(Machine::service, true);
  const Options caller_options{.env = {"HTTPS_PROXY=" + kHttpParent, "http_proxy=" + kHttpParent}};
  EXPECT_THAT(run_with_events(make_curl_command("https://other.test"), kAllowService, caller_options),
              IsDeniedBy("unlisted-host"));
  EXPECT_THAT(run_sandboxed(make_curl_command("https://svc.test"), kAllowService, caller_options),
              PrintsServerGreeting("svc.test"));
  EXPECT_TRUE(parent_proxies.http().wait_for_output("CONNECT svc.test:443"));
  EXPECT_THAT(run_sandboxed(make_curl_command("http://svc.test"), kAllowService, caller_options),
              PrintsServerGreeting("svc.test"));
  EXPECT_TRUE(parent_proxies.http().wait_for_output("svc.test"));
  EXPECT_THAT(parent_proxies.http().get_partial_result(), Not(OutputContains("other.test")));
}

TEST_P(UpstreamProxy, ParentProxyMayBeASocksServer) {
  ParentProxyServers parent_proxies(Machine::service, true);
  write_text(kUserFile, make_settings_json("sandbox.network.parentProxy.https", '"' + kSocksParent + '"'));
  EXPECT_THAT(run_sandboxed(make_curl_command("https://svc.test"), kAllowService),
              PrintsServerGreeting("svc.test"));
  EXPECT_TRUE(parent_proxies.socks().wait_for_output("svc.test:443"));
}

TEST_P(UpstreamProxy, AnExternalProxyDecidesUnlistedHostsButNotDeniedOnes) {
  ParentProxyServers parent_proxies(Machine::host, false);
  for (const std::string port : {R"("httpProxyPort": 3128)", R"("socksProxyPort": 1080)"}) {
    const Strings flags =
        make_sandbox_flags(R"({"network": {"deniedDomains": ["other.test"], )" + port + "}}");
    EXPECT_THAT(run_sandboxed(make_curl_command("https://svc.test"), flags),
                PrintsServerGreeting("svc.test"));
    EXPECT_THAT(run_sandboxed(make_curl_command("https://other.test"), flags),
                AllOf(Fails(), OutputContains("deniedDomains")));
    EXPECT_THAT(run_sandboxed(make_curl_command("https://svc.test"),
                              make_sandbox_flags(R"({"network": {"strictAllowlist": true, )" + port + "}}")),
                AllOf(Fails(), OutputContains("strictAllowlist")));
  }
  EXPECT_TRUE(parent_proxies.http().wait_for_output("CONNECT svc.test:443"));
  EXPECT_TRUE(parent_proxies.socks().wait_for_output("svc.test:443"));
}

TEST(ParentProxy, AWrongPasswordIsNamedAndNeverShown) {
  const WebServer server;
  const ParentProxyServers parent_proxies(Machine::service, true);
  for (const std::string parent : {"http://tester:s3cret@svc.test:3128", "socks5://tester:s3cret@svc.test"}) {
    EXPECT_THAT(
        run_sandboxed("env; curl -fsS https://svc.test", kAllowService, {.env = {"HTTPS_PROXY=" + parent}}),
        AllOf(Fails(), OutputContains("HTTPS_PROXY: the proxy"), OutputContains("password"),
              Not(OutputContains("s3cret"))));
  }
}

TEST(ParentProxy, OnlyNoProxyBypassesAnUnreachableProxy) {
  const WebServer server;
  const std::string script = "curl -fsS https://svc.test";
  EXPECT_THAT(
      run_sandboxed(script, kAllowService, {.env = {"HTTPS_PROXY=" + kHttpParent, "NO_PROXY=other.test"}}),
      AllOf(Fails(), OutputContains("through the proxy from HTTPS_PROXY")));
  EXPECT_THAT(
      run_sandboxed(script, kAllowService, {.env = {"HTTPS_PROXY=" + kHttpParent, "NO_PROXY=x, .test"}}),
      PrintsServerGreeting("svc.test"));
}

}  // namespace
}  // namespace cordon::test
