// Rules on HTTP method and path apply to every proxy transport, and no alternative encoding of a request
// bypasses them.
#include "base/files.h"
#include "support/code_host.h"
#include "support/echo_server.h"
#include "support/mcp_matchers.h"
#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

const Strings kReadOnlyRequestFlags = make_inspection_flags(R"("allowRead": ["svc.test"])");
const Strings kDenyAdminFlags =
    make_inspection_flags(R"("allowedDomains": ["svc.test", "10.77.0.2"], "denyRead": ["svc.test/admin"])");

class Requests : public testing::Test {
  EchoServer server_;
};

TEST(RequestsOfTools, NpmInstallsButCannotPublish) {
  const CodeHost host;
  CodeHost::publish_npm_package("leaf", "echo 'exports.a = 42' > index.js");
  write_text("package.json", R"({"name": "mine", "version": "1.0.0"})");
  write_text(".npmrc", "//svc.test/:_authToken=dummy\n");
  EXPECT_THAT(run_sandboxed("npm install leaf >&2 && node -p 'require(\"leaf\").a'", kReadOnlyRequestFlags),
              Prints("42\n"));
  EXPECT_THAT(run_sandboxed("npm publish", kReadOnlyRequestFlags),
              AllOf(Fails(), OutputContains("PUT: not in network.allowWrite"),
                    OutputContains("\"svc.test/mine\" to sandbox.network.allowWrite")));
  EXPECT_FALSE(path_exists(CodeHost::kDirectory + "/mine"));
  EXPECT_THAT(run_sandboxed("npm publish", make_inspection_flags(R"("allowWrite": ["svc.test/mine"])")),
              Succeeds());
  EXPECT_TRUE(path_exists(CodeHost::kDirectory + "/mine"));
}

TEST(RequestsOfTools, GitClonesAnywhereAndPushesToOneAccount) {
  const CodeHost host;
  run_setup("git init -q --bare mine/a.git; git init -q --bare theirs/a.git", {.cwd = CodeHost::kDirectory});
  run_setup("git init -q; git commit -q --allow-empty -m one");
  const Strings flags = make_inspection_flags(R"("allowedDomains": ["svc.test"], "denyWrite": [
      {"path": "svc.test/**/git-receive-pack", "unless": ["svc.test/mine"], "reason": "push to mine only"}])");
  EXPECT_THAT(run_sandboxed("git push https://svc.test/theirs/a.git HEAD:main", flags),
              AllOf(Fails(), OutputContains("push to mine only")));
  EXPECT_THAT(run_sandboxed("git ls-remote https://svc.test/theirs/a.git", flags), Prints(""));
  EXPECT_THAT(
      run_sandboxed(
          "git push https://svc.test/mine/a.git HEAD:main && git clone -b main https://svc.test/mine/a.git",
          flags),
      Succeeds());
}

TEST_F(Requests, RulesApplyToEveryTransportWithOrWithoutTls) {
  for (const auto& [transport, curl] : kCurlByTransport) {
    for (const std::string scheme : {"http", "https"}) {
      const std::string fetch = curl + "--cacert $SSL_CERT_FILE " + scheme + "://svc.test/";
      EXPECT_THAT(run_sandboxed(fetch + " && " + fetch + " -d x", kReadOnlyRequestFlags),
                  AllOf(Fails(), OutputContains("hello from svc.test"),
                        OutputContains(scheme + "://svc.test/: POST")))
          << transport;
    }
  }
  EXPECT_THAT(EchoServer::get_request_log(), Not(HasSubstr("POST")));
}

TEST_F(Requests, EachRequestOfAConnectionIsChecked) {
  EXPECT_THAT(run_sandboxed("curl -sS -w '%{http_code} %{num_connects}\\n' https://svc.test/{a,admin}",
                            kDenyAdminFlags),
              AllOf(OutputContains("200 1\n"), OutputContains("403 0\n")));
}

TEST_F(Requests, NoMethodOverrideMakesAWriteARead) {
  for (const std::string override_arguments :
       {"-H 'X-HTTP-Method-Override: PUT'", "-H 'x_http_method: PUT'", "-G -d %5Fmethod=PUT", "-X GET -d x",
        "-X GET -T - < /dev/null", "-H 'Connection: Upgrade' -H 'Upgrade: websocket'"}) {
    const std::string script = "curl -fsS -m 9 https://svc.test/ " + override_arguments;
    EXPECT_THAT(run_sandboxed(script, kReadOnlyRequestFlags),
                AllOf(Fails(), OutputContains("not in network.allowWrite")))
        << override_arguments;
  }
  EXPECT_THAT(EchoServer::get_request_log(), IsEmpty());
  EXPECT_THAT(run_sandboxed("curl -fsS 'https://svc.test/?method=a' --next -fsS --http2 http://svc.test",
                            kReadOnlyRequestFlags),
              Succeeds());
  EXPECT_THAT(EchoServer::get_request_log(), Not(HasSubstr("h2c")));
}

TEST_F(Requests, NoAlternativeEncodingReachesADeniedPath) {
  std::string script =
      "curl -s https://svc.test/ -H 'X-Original-URL: /admin'; curl -s https://SVC.test./admin\n";
  for (const std::string target : {"/a/../admin", "/%61dmin", "/%2561dmin", "//admin", "/ADMIN/x", "/admin;a",
                                   "/a/%2e%2e/admin", "/a/..;/admin", "/admin?a", "https://svc.test/admin"})
    script += "curl -s https://svc.test --request-target '" + target + "'\n";
  script +=
      "curl -s https://10.77.0.2/admin -H 'Host: svc.test'; curl -s http://10.77.0.2/admin -H 'Host: "
      "svc.test'\n";
  EXPECT_THAT(run_sandboxed(script + "curl -fsS https://svc.test/administrator", kDenyAdminFlags),
              Succeeds());
  EXPECT_EQ(split(EchoServer::get_request_log(), '\n').size(), 1) << EchoServer::get_request_log();
  EXPECT_THAT(run_sandboxed(script, make_inspection_flags(R"("allowedDomains": ["svc.test", "10.77.0.2"])")),
              Succeeds());
  EXPECT_EQ(split(EchoServer::get_request_log(), '\n').size(), 15) << EchoServer::get_request_log();
}

TEST_F(Requests, AHostWithRulesGetsNoOpaqueTunnel) {
  const Server banner_server(Machine::service, 7000,
                             [](int connection) { write_all(connection, "SSH-2.0-theirs\r\n"); });
  const Server echo(Machine::service, 7001,
                    [](int connection) { write_all(connection, read_all(connection, "a line")); });
  const Strings only_https =
      make_inspection_flags(R"("allowedDomains": ["svc.test"], "denyWrite": ["svc.test:443"])");
  for (const std::string& script :
       Strings{"grep SSH < /dev/tcp/svc.test/7000",
               "echo SSH-2.0-mine | tcp exchange " + kResolvedServiceAddress + ":7001 | grep SSH"}) {
    EXPECT_THAT(run_sandboxed(script, kReadOnlyRequestFlags),
                AllOf(Fails(), OutputContains("its requests cannot be inspected")));
    EXPECT_THAT(run_sandboxed(script, only_https), Succeeds());
  }
  EXPECT_THAT(
      run_sandboxed("curl -fsS https://svc.test", make_inspection_flags(R"("allowRead": ["svc.test"])", "",
                                                                        R"("excludeDomains": ["*.test"])")),
      AllOf(Fails(), OutputContains("from tlsTerminate.excludeDomains")));
}

TEST_F(Requests, AnUpgradeWithAMalformedResponseOpensNoTunnel) {
  std::atomic<bool> has_ended = false;
  std::string remaining_bytes;
  const Server server(Machine::service, 7000, [&](int connection) {
    char first_byte = 0;
    EXPECT_EQ(::read(connection, &first_byte, 1), 1);
    write_all(connection, "no HTTP at all\n");
    for (char c = 0; ::read(connection, &c, 1) == 1;) remaining_bytes += c;
    has_ended = true;
  });
  run_sandboxed(
      R"(exec 3<> /dev/tcp/svc.test/7000; printf 'GET / HTTP/1.1\r\nHost: svc.test\r\nUpgrade: websocket\r\n\r\n' >&3
              head -1 <&3; printf 'GET /admin HTTP/1.1\r\nHost: svc.test\r\n\r\n' >&3; timeout 5 head -1 <&3)",
      kDenyAdminFlags);
  ASSERT_TRUE(wait_until([&] { return has_ended.load(); }));
  EXPECT_THAT(remaining_bytes, AllOf(HasSubstr("websocket"), Not(HasSubstr("admin"))));
}

TEST_F(Requests, ATerminalApprovalAppliesToOneRequest) {
  const Strings flags =
      make_inspection_flags(R"("allowWrite": ["svc.test"], "askWrite": ["svc.test/releases"])");
  const std::string script = "curl -fsS -d x https://svc.test/{other,releases?n=1,releases?n=2}";
  Process command(make_sandboxed_argv(script, flags), {.terminal = true});
  for (const auto& [number, answer] : {std::pair("1", "y\n"), std::pair("2", "n\n")}) {
    ASSERT_TRUE(
        command.wait_for_output(std::string("wants to send POST https://svc.test/releases?n=") + number));
    ASSERT_TRUE(command.wait_for_output("[y] this once, [N] no: "));
    command.send(answer);
  }
  EXPECT_THAT(command.finish(), AllOf(Fails(), OutputContains("denied at the prompt")));
  EXPECT_THAT(run_sandboxed(script, flags),
              AllOf(Fails(), OutputContains("askWrite"), Not(OutputContains("n=2"))));
  EXPECT_THAT(EchoServer::get_request_log(),
              AllOf(HasSubstr("/other"), HasSubstr("n=1"), Not(HasSubstr("n=2"))));
}

TEST_F(Requests, AnAgentsUserIsAskedToo) {
  write_text(kUserFile, kReadOnlyRequestFlags[1]);
  McpClient client({"cordon", "mcp"}, kElicitationCapability);
  for (const std::string choice : {"yes", "no"}) {
    client.start_bash("curl -fsS -X DELETE https://svc.test/" + choice);
    EXPECT_THAT(client.answer_prompt(choice), HasSubstr("DELETE https://svc.test/" + choice));
    EXPECT_EQ(ToolResult(client.receive()).is_error, choice == "no");
  }
  EXPECT_THAT(EchoServer::get_request_log(), AllOf(HasSubstr("/yes"), Not(HasSubstr("/no"))));
}

TEST_F(Requests, AProjectRestrictsImmediatelyAndGrantsOnlyWhenTrusted) {
  write_text(kProjectFile,
             R"({"sandbox": {"network": {"allowWrite": ["svc.test"], "denyRead": ["svc.test/admin"]}}})");
  EXPECT_THAT(run_sandboxed("curl -fsS https://svc.test/admin", kReadOnlyRequestFlags),
              AllOf(Fails(), OutputContains("denyRead")));
  EXPECT_THAT(run_with_events("curl -fsS -d x https://svc.test", kReadOnlyRequestFlags),
              IsDeniedBy("unlisted-request"));
  run_setup("cordon trust");
  EXPECT_THAT(run_sandboxed("curl -fsS -d x https://svc.test", kReadOnlyRequestFlags),
              PrintsServerGreeting("svc.test"));
  EXPECT_THAT(run_sandboxed("true"),
              AllOf(ExitsWith(125), OutputContains("needs sandbox.network.tlsTerminate")));
}

TEST_F(Requests, AnAllowListThatCannotGrantStillNarrows) {
  const auto expect_only_reads = [](const Options& options) {
    EXPECT_THAT(run_sandboxed("curl -fsS https://svc.test && curl -fsS -d x https://svc.test", {}, options),
                AllOf(Fails(), OutputContains("hello from"), OutputContains("not in network.allowWrite")));
    EXPECT_THAT(run_sandboxed("curl -fsS https://other.test", {}, options),
                FailsWith("not in allowedDomains"));
  };
  const std::string allow_read_settings =
      make_settings_json("sandbox.network.allowRead", R"(["svc.test", "other.test"])");
  write_text(kUserFile, make_inspection_flags(R"("allowedDomains": ["svc.test"])")[1]);
  EXPECT_THAT(run_sandboxed("curl -fsS -d x https://svc.test"), Succeeds());
  write_text(kProjectFile, allow_read_settings);
  expect_only_reads({});

  run_setup("git init -q; cordon trust; git init -q nested");
  write_text("nested/" + kProjectFile, make_settings_json("sandbox.network.allowWrite", R"(["svc.test"])"));
  expect_only_reads({.cwd = kProject + "/nested"});

  write_text(kProjectFile, "{}");
  write_text(kUserFile, allow_read_settings);
  write_text_as_admin(
      kManagedFile,
      make_inspection_flags(R"("allowedDomains": ["svc.test"], "allowManagedDomainsOnly": true)")[1]);
  expect_only_reads({});
}

TEST(RequestsOfTools, WhyNamesTheRule) {
  write_text(kUserFile, kDenyAdminFlags[1]);
  EXPECT_THAT(run_cordon({"why", "read", "https://svc.test/admin/x?a"}),
              AllOf(ExitsWith(1), OutputContains("network.denyRead")));
  EXPECT_THAT(run_cordon({"why", "write", "https://svc.test"}), Succeeds());
  EXPECT_THAT(run_cordon({"why", "read", "https://other.test/"}),
              AllOf(ExitsWith(1), OutputContains("not in allowedDomains")));
}

}  // namespace
}  // namespace cordon::test
