// With tlsTerminate, clients trust the proxy without configuration, the proxy accepts only valid server
// certificates, and HTTP works.
#include <csignal>

#include "base/files.h"
#include "support/code_host.h"
#include "support/echo_server.h"
#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

const std::string kInspectedDomains = R"("allowedDomains": ["svc.test", "other.test"])";
const std::string kShowIssuer = "-o /dev/null -w '%{certs}' https://svc.test | grep -m1 ^Issuer";

Strings make_tls_terminate_flags(const std::string& members) {
  return make_inspection_flags(kInspectedDomains, "", members);
}

// Returns a command that sends `bytes` to svc.test over TLS and prints the response.
std::string make_tls_send_command(const std::string& bytes) {
  return "printf '" + bytes + "' | openssl s_client -quiet -verify_quiet -verify_return_error svc.test:443";
}

// Expects `script` to print `expected_output`, and to fail once `variables`, which cordon sets, are unset.
void expect_trusts_proxy(const std::string& script, const std::string& variables,
                         const std::string& expected_output) {
  EXPECT_THAT(run_sandboxed(script, make_inspection_flags()),
              AllOf(Prints(expected_output), Not(OutputContains("cordon: "))));
  EXPECT_THAT(run_sandboxed("unset " + variables + "; " + script, make_inspection_flags()),
              AnyOf(FailsWith("certificate"), FailsWith("SSLHandshakeException")));
}

class Inspection : public testing::Test {
  EchoServer server_;
};

TEST_F(Inspection, IsOffByDefaultAndAppliesToEveryTransportWhenSet) {
  EXPECT_THAT(run_sandboxed("curl -fsS " + kShowIssuer, kAllowService), OutputContains("middle"));
  for (const auto& [variant, curl] : kCurlByTransport) {
    const std::string curl_with_ca = curl + "--cacert $SSL_CERT_FILE ";
    EXPECT_THAT(run_sandboxed(curl_with_ca + kShowIssuer + "; " + curl_with_ca + "https://svc.test; " + curl +
                                  "svc.test",
                              make_inspection_flags()),
                AllOf(Succeeds(), OutputContains("cordon sandbox"),
                      OutputContains("hello from svc.test\nhello from svc.test\n")))
        << variant;
  }
}

TEST_F(Inspection, AProjectCannotTurnItOn) {
  write_text(kProjectFile, make_settings_json("sandbox.network.tlsTerminate", "{}"));
  run_setup("cordon trust");
  EXPECT_THAT(run_sandboxed("curl -fsS " + kShowIssuer, kAllowService),
              AllOf(OutputContains("middle"), OutputContains("ignoring tlsTerminate")));
}

TEST_F(Inspection, EachRunHasItsOwnAuthorityWhoseKeyIsInNoFile) {
  const std::string script = "head -5 $SSL_CERT_FILE; ! grep -rl 'PRIVATE KEY' $TMPDIR";
  const Result first = run_sandboxed(script, make_inspection_flags());
  EXPECT_THAT(first, AllOf(Succeeds(), OutputContains("BEGIN CERTIFICATE")));
  EXPECT_NE(run_sandboxed(script, make_inspection_flags()).out, first.out);
}

TEST_F(Inspection, ThePlainProxyLoadsNoOpenSsl) {
  const std::string helper_directory = kInstall + "/libexec/cordon/";
  EXPECT_THAT(run_native("grep -c 'libssl\\|SSL_CTX' " + helper_directory + "cordon-inspect"), Succeeds());
  EXPECT_THAT(run_native("grep 'libssl\\|SSL_CTX' " + helper_directory + "cordon-proxy " + kCordon),
              ExitsWith(1));
}

TEST_F(Inspection, Curl) {
  expect_trusts_proxy("curl -fsS https://svc.test", "CURL_CA_BUNDLE SSL_CERT_FILE", "hello from svc.test\n");
  EXPECT_THAT(run_sandboxed("curl -fsS --tls-max 1.2 https://svc.test:8444{,}", make_inspection_flags()),
              Prints("hello from svc.test:8444\nhello from svc.test:8444\n"));
}

TEST_F(Inspection, Node) {
  expect_trusts_proxy("node -e \"fetch('https://svc.test').then(r => r.text()).then(console.log)\"",
                      "NODE_EXTRA_CA_CERTS SSL_CERT_FILE", "hello from svc.test\n\n");
}

TEST_F(Inspection, PythonEvenWhenStrict) {
  write_text("get.py", R"(import ssl, urllib.request
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen('https://svc.test', context=strict).status))");
  expect_trusts_proxy("python3 get.py", "SSL_CERT_FILE", "200\n");
}

TEST_F(Inspection, JavaWithAWebSocket) {
  write_text("Client.java", R"(import java.net.http.*;
    class Client { public static void main(String[] none) {
      var heard = new java.util.concurrent.CompletableFuture<String>();
      HttpClient.newHttpClient().newWebSocketBuilder().buildAsync(java.net.URI.create("wss://svc.test/socket"),
          new WebSocket.Listener() {
            public java.util.concurrent.CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
              heard.complete(text.toString());
              return null;
            }
          }).join().sendText("ping", true);
      System.out.print(heard.join());
    }})");
  run_setup("javac -J-XX:TieredStopAtLevel=1 Client.java");
  expect_trusts_proxy("java -XX:TieredStopAtLevel=1 Client", "JAVA_TOOL_OPTIONS", "ping");
}

TEST(InspectedTools, GitNpmPipAndGo) {
  const CodeHost host;
  CodeHost::publish_npm_package("leaf", "echo 'exports.a = 42' > index.js");
  const std::string wheel = CodeHost::publish_wheel("twig");
  run_setup(
      "git init -q --bare one.git; mkdir -p go/a.test/m/@v; echo v1.0.0 > go/a.test/m/@v/list\n"
      "echo '{\"Version\": \"v1.0.0\"}' > go/a.test/m/@v/v1.0.0.info\n"
      "echo module a.test/m > go/a.test/m/@v/v1.0.0.mod",
      {.cwd = CodeHost::kDirectory});
  expect_trusts_proxy("git ls-remote https://svc.test/one.git", "GIT_SSL_CAINFO", "");
  expect_trusts_proxy("npm view leaf version --prefer-online --cache $TMPDIR", "npm_config_cafile",
                      "1.0.0\n");
  expect_trusts_proxy("pip download -q --no-cache-dir -d $TMPDIR " + wheel + " && ls $TMPDIR | grep -c whl",
                      "PIP_CERT REQUESTS_CA_BUNDLE CURL_CA_BUNDLE", "1\n");
  expect_trusts_proxy("GOPROXY=https://svc.test/go GONOSUMDB=* go list -m -versions a.test/m",
                      "SSL_CERT_FILE", "a.test/m v1.0.0\n");
}

TEST_F(Inspection, AServerWithABadCertificateGetsNoRequest) {
  for (const auto& [port, cause] :
       std::map<int, std::string>{{EchoServer::kSelfSignedPort, "self-signed"},
                                  {EchoServer::kWrongNamePort, "hostname mismatch"},
                                  {EchoServer::kExpiredPort, "has expired"}}) {
    const std::string script = "curl -fsSk https://svc.test:" + std::to_string(port);
    const std::string before = EchoServer::get_request_log();
    EXPECT_THAT(run_sandboxed(script, make_inspection_flags()),
                AllOf(Fails(), OutputContains("certificate is not valid"), OutputContains(cause)));
    EXPECT_EQ(EchoServer::get_request_log(), before);
    EXPECT_THAT(run_sandboxed(script, kAllowService), Succeeds());
  }
}

TEST_F(Inspection, ASessionWithOneNameIsNotResumedForAnother) {
  EXPECT_THAT(
      run_sandboxed("curl -fsS https://other.test:8442{,} && curl -fsS https://svc.test:8442",
                    make_inspection_flags()),
      AllOf(Fails(), OutputContains("8442\nhello from other.test"), OutputContains("hostname mismatch")));
}

TEST_F(Inspection, MoreRootsCanBeListedAndOnlyTheirCertificatesGoInside) {
  run_setup("cat self.key self.pem > ~/roots.pem", {.cwd = EchoServer::kDirectory});
  const std::string script = "! grep PRIVATE $SSL_CERT_FILE && curl -fsS https://svc.test:8441";
  EXPECT_THAT(
      run_sandboxed(script, make_tls_terminate_flags(R"("extraCaCertPaths": ["~/absent", "~/roots.pem"])")),
      PrintsServerGreeting("svc.test:8441"));
  EXPECT_THAT(
      run_sandboxed(script, make_inspection_flags(), {.env = {"SSL_CERT_FILE=" + kHome + "/roots.pem"}}),
      PrintsServerGreeting("svc.test:8441"));
  EXPECT_THAT(
      run_with_events("echo > roots.pem", make_tls_terminate_flags(R"("extraCaCertPaths": ["roots.pem"])")),
      IsDeniedBy("extra-ca-certificates"));
  EXPECT_THAT(run_with_events("echo > roots.pem", make_inspection_flags(),
                              {.env = {"NODE_EXTRA_CA_CERTS=roots.pem"}}),
              IsDeniedBy("settings-file"));
  EXPECT_THAT(run_sandboxed("echo > roots.pem", make_inspection_flags()), Succeeds());
  EXPECT_THAT(run_sandboxed("true", make_inspection_flags(), {.env = {"SSL_CERT_FILE=/absent"}}),
              AllOf(ExitsWith(125), OutputContains("no root")));
}

TEST_F(Inspection, AnAddressIsVerifiedAsItselfOrAsTheNameThatTheClientGives) {
  const Strings flags = make_inspection_flags(R"("allowedDomains": ["svc.test", "10.77.0.2"])");
  EXPECT_THAT(run_sandboxed("curl -fsS https://10.77.0.2", flags), PrintsServerGreeting("10.77.0.2"));
  EXPECT_THAT(run_sandboxed("curl -fsS https://10.77.0.2:8442", flags),
              AllOf(Fails(), OutputContains("IP address mismatch")));
  const std::string curl_with_resolve = "curl -fsS --noproxy '*' --resolve '*:443:10.77.0.2' ";
  EXPECT_THAT(run_sandboxed(curl_with_resolve + "https://svc.test", flags), PrintsServerGreeting("svc.test"));
  EXPECT_THAT(run_sandboxed(curl_with_resolve + "https://other.test", flags),
              AllOf(Fails(), OutputContains("for another host")));
}

TEST_F(Inspection, TheEncryptedHostHeaderMustAgree) {
  const std::string script = "curl -fsS -H 'Host: other.test' https://svc.test";
  EXPECT_THAT(run_sandboxed(script, make_inspection_flags()),
              AllOf(Fails(), OutputContains("Host header is for another host")));
  EXPECT_THAT(run_sandboxed(script, kAllowService), PrintsServerGreeting("other.test"));
}

TEST_F(Inspection, AnExcludedHostIsNotIntercepted) {
  const std::string pinned_curl = "curl -fsS --cacert " + EchoServer::kDirectory + "/ca.pem https://svc.test";
  EXPECT_THAT(run_sandboxed(pinned_curl, make_inspection_flags()),
              AllOf(Fails(), OutputContains("tlsTerminate.excludeDomains")));
  EXPECT_THAT(run_sandboxed(pinned_curl + " && curl -fsS " + kShowIssuer,
                            make_tls_terminate_flags(R"("excludeDomains": ["svc.test"])")),
              AllOf(Succeeds(), OutputContains("middle")));
  EXPECT_THAT(run_sandboxed("openssl s_client -alpn h2 svc.test:443 < /dev/null", make_inspection_flags()),
              AllOf(Fails(), OutputContains("offers no HTTP/1")));
}

TEST_F(Inspection, TheUsersAuthoritySignsAndItsKeyStaysHidden) {
  run_setup("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mine -keyout my.key -out my.pem");
  Strings flags = make_tls_terminate_flags(R"("caCertPath": "my.pem", "caKeyPath": "my.key")");
  flags.insert(flags.end(), {"--allow-read", "my.key"});
  EXPECT_THAT(run_sandboxed("curl -fsS --cacert my.pem https://svc.test", flags),
              PrintsServerGreeting("svc.test"));
  for (const char* script : {"cat my.key", "mv my.key other", "ln my.key other", "echo > my.pem"})
    EXPECT_THAT(run_sandboxed(script, flags), AllOf(FailsWithErrno(EACCES), Not(OutputContains("PRIVATE"))))
        << script;
  EXPECT_THAT(run_sandboxed("cat my.key", make_inspection_flags()), OutputContains("PRIVATE"));

  for (const auto& [members, cause] : std::map<std::string, std::string>{
           {R"("caCertPath": "my.pem")", "must be set together"},
           {R"("caCertPath": "my.pem", "caKeyPath": "/var/tmp/echo/ca.key")", "is not the key of"},
           {R"("caCertPath": "/var/tmp/echo/good.pem", "caKeyPath": "/var/tmp/echo/good.key")",
            "of an authority"},
           {R"("caCertPath": "my.pem", "caKeyPath": "absent")", "does not exist"}}) {
    EXPECT_THAT(run_sandboxed("true", make_tls_terminate_flags(members)),
                AllOf(ExitsWith(125), OutputContains(cause)));
  }
}

TEST_F(Inspection, BodiesArriveIntactWithEveryFraming) {
  const std::string checksum = run_setup("head -c 20M /dev/urandom | tee body | sha256sum");
  for (const std::string variant :
       {"-H Expect: --data-binary @body", "-T - < body", "-T body --expect100-timeout 99"})
    EXPECT_THAT(run_sandboxed("curl -fsS https://svc.test/sum " + variant, make_inspection_flags()),
                Prints(checksum))
        << variant;
}

TEST(InspectedTools, ALargeDownloadArrivesIntactAtASlowReader) {
  const WebServer server;
  const std::string checksum = run_setup("mkdir files; head -c 40M /dev/urandom | tee files/big | sha256sum",
                                         {.cwd = WebServer::kDirectory});
  EXPECT_THAT(run_sandboxed("curl -fsS https://svc.test/files/big | dd bs=512 status=none | sha256sum",
                            make_inspection_flags()),
              Prints(checksum));
}

TEST_F(Inspection, AResponseStreams) {
  EXPECT_THAT(
      run_sandboxed(
          "curl -fsSN https://svc.test/stream | { head -1; curl -fsS https://svc.test/release; cat; }",
          make_inspection_flags()),
      Prints("first\nsecond\n"));
}

TEST_F(Inspection, ATruncatedBodyDoesNotAppearComplete) {
  EXPECT_THAT(run_sandboxed(make_tls_send_command(R"(GET /unframed HTTP/1.1\r\nHost: svc.test\r\n\r\n)"),
                            make_inspection_flags()),
              AllOf(Succeeds(), OutputContains("all")));
  EXPECT_THAT(run_sandboxed(make_tls_send_command(R"(GET /unframed?cut HTTP/1.1\r\nHost: svc.test\r\n\r\n)"),
                            make_inspection_flags()),
              AllOf(OutputContains("all"), OutputContains("unexpected eof")));
}

TEST_F(Inspection, AmbiguousFramingIsRejected) {
  const auto send_post = [](const std::string& fields) {
    return run_sandboxed(make_tls_send_command(R"(POST /unframed HTTP/1.1\r\nHost: svc.test\r\n)" + fields +
                                               R"(\r\n\r\n0\r\n\r\n)"),
                         make_inspection_flags());
  };
  for (const char* fields :
       {R"(Content-Length: 5\r\nTransfer-Encoding: chunked)", R"(Content-Length: 5\r\nContent-Length: 5)",
        "Content-Length: 5, 5", "Transfer-Encoding: gzip, chunked", "Transfer_Encoding: chunked",
        R"(Content-Length: 5\r\nConnection: content-length)", R"(Host: svc.test)",
        R"(A: b\nContent-Length: 5)"})
    EXPECT_THAT(send_post(fields), OutputContains("400 Bad Request")) << fields;
  EXPECT_THAT(EchoServer::get_request_log(), IsEmpty());
  for (const char* fields : {"Content-Length: 5", "Transfer-Encoding: chunked"})
    EXPECT_THAT(send_post(fields), OutputContains("200 OK"));
}

TEST_F(Inspection, OtherProtocolsStillPass) {
  const Server server(Machine::service, 7000, [](int connection) { write_all(connection, "220 ready\n"); });
  const Server echo_server(Machine::service, 7001,
                           [](int connection) { write_all(connection, read_all(connection, "a line")); });
  EXPECT_THAT(run_sandboxed("head -1 < /dev/tcp/svc.test/7000; echo mine | tcp exchange " +
                                kResolvedServiceAddress + ":7001",
                            make_inspection_flags()),
              Prints("220 ready\nmine\n"));
}

TEST_F(Inspection, WorksBehindAParentProxyAndInASession) {
  write_text("tinyproxy.conf", "Port 3128\nListen 127.0.0.1\n");
  const Process parent({"tinyproxy", "-d", "-c", "tinyproxy.conf"});
  ASSERT_TRUE(wait_for_port(Machine::host, 3128));
  Strings flags = make_inspection_flags(R"("httpProxyPort": 3128)");
  flags.insert(flags.end(), {"--session", "one"});
  const Result first = run_sandboxed("curl -fsS " + kShowIssuer, flags);
  EXPECT_THAT(first, OutputContains("cordon sandbox"));
  EXPECT_THAT(run_sandboxed("curl -fsS " + kShowIssuer, flags), Prints(first.out));
  EXPECT_THAT(run_sandboxed("curl -fsS https://svc.test", flags), PrintsServerGreeting("svc.test"));
}

TEST_F(Inspection, LeavesNoProcess) {
  const size_t before = list_other_processes().size();
  Process command(make_sandboxed_argv("echo ready; read", make_inspection_flags()));
  ASSERT_TRUE(command.wait_for_output("ready"));
  EXPECT_THAT(run_native("pgrep -cx cordon-inspect"), Prints("1\n"));
  command.send_signal(SIGKILL);
  EXPECT_THAT(run_sandboxed("true", make_inspection_flags()), Succeeds());
  EXPECT_TRUE(wait_until([&] { return list_other_processes().size() == before; }));
}

}  // namespace
}  // namespace cordon::test
