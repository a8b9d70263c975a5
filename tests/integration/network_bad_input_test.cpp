// The proxy rejects malformed input without affecting other connections.
#include <csignal>

#include "base/format.h"
#include "support/proxy_transports.h"

namespace cordon::test {
namespace {

using namespace std::string_literals;

const std::string kCheckProxyWorks = "curl -fsS svc.test >&2 && env -i curl -fsS svc.test >&2";

class BadInput : public testing::Test {
 protected:
  static std::string get_proxy_reply(const std::string& bytes, const std::string& address = kProxyAddress) {
    write_text("bytes", bytes);
    const Result result =
        run_sandboxed("tcp exchange " + address + " < bytes; " + kCheckProxyWorks, kAllowService);
    EXPECT_THAT(result, Succeeds());
    return result.out;
  }

  static std::string get_socks_reply(const std::string& name) {
    return get_proxy_reply("\5\1\0\5\1\0\3"s + static_cast<char>(name.size()) + name + "\0P"s).substr(0, 4);
  }

 private:
  WebServer server_;
};

TEST_F(BadInput, AnHttpsUrlGivenToTheProxyGetsARemedyThatWorks) {
  write_text("bytes", "GET https://svc.test/ HTTP/1.1\r\nHost: svc.test\r\n\r\n");
  EXPECT_THAT(run_sandboxed("tcp exchange " + kProxyAddress + " < bytes; false", kAllowService),
              AllOf(OutputContains(" 400 "), OutputContains("no_proxy='*'")));
  EXPECT_THAT(run_sandboxed("no_proxy='*' NO_PROXY='*' curl -fsS https://svc.test", kAllowService),
              Succeeds());
}

TEST_F(BadInput, AnOversizedOrMalformedHeaderIsRejected) {
  const std::string request_prefix = "GET http://svc.test/ HTTP/1.1\r\nHost: svc.test\r\n";
  EXPECT_THAT(get_proxy_reply(request_prefix + "\r\n"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(get_proxy_reply(request_prefix + "X: " + std::string(70'000, 'x') + "\r\n\r\n"),
              StartsWith("HTTP/1.1 431"));
  for (const std::string& bytes :
       {request_prefix + "no colon\r\n\r\n", "CONNECT svc.test HTTP/1.1\r\n\r\n"s, "\x16\3\1"s}) {
    EXPECT_THAT(get_proxy_reply(bytes), StartsWith("HTTP/1.1 400"));
  }
}

TEST_F(BadInput, AnUnterminatedHeaderTimesOut) {
  EXPECT_THAT(run_sandboxed("exec 3<> /dev/tcp/127.0.0.1/61080; printf 'GET http://svc' >&3; " +
                                kCheckProxyWorks + " && head -1 <&3",
                            kAllowService),
              Prints("HTTP/1.1 408 Request Timeout\r\n"));
}

TEST_F(BadInput, ASocksNameWithAnInvalidByteIsRejectedBeforeMatching) {
  EXPECT_EQ(get_socks_reply("svc.test"), "\5\0\5\0"s);
  EXPECT_EQ(get_socks_reply("other.test"), "\5\0\5\2"s);
  for (const std::string& name :
       {"other.test\0.svc.test"s, "svc.test\0"s, "svc.test\r\n"s, "svc%2etest"s, ""s}) {
    EXPECT_EQ(get_socks_reply(name), "\5\0\5\1"s) << escape_unprintable(name);
  }
}

TEST_F(BadInput, MalformedSocksIsRejected) {
  EXPECT_EQ(get_proxy_reply("\5\1\x7f"), "\5\xff");
  EXPECT_THAT(get_proxy_reply("\5\1\0\5\1\0\x09"s), StartsWith("\5\0\5\x08"s));
  EXPECT_THAT(get_proxy_reply("\5\1\0\5\3\0\1\0\0\0\0\0\0"s), StartsWith("\5\0\5\x07"s)) << "UDP";
}

TEST_F(BadInput, MalformedTlsGetsAnAlert) {
  EXPECT_EQ(get_proxy_reply("\x16\3\1\0\x08\1\0\0\4abcd"s, kResolvedServiceAddress + ":443"),
            "\x15\3\3\0\2\2\x32"s);
}

TEST_F(BadInput, MalformedDnsGetsAFormatError) {
  NEEDS_NAMESPACES("the test sends DNS queries over UDP");
  write_text("query", "id\1\0\0\1\0\0\0\0\0\0\xc0\x0c\0\1\0\1"s);
  EXPECT_THAT(run_sandboxed("exec 3<> /dev/udp/127.0.0.1/53; echo >&3; cat query >&3; head -c 4 <&3; " +
                                kCheckProxyWorks,
                            kAllowService),
              Prints("id\x81\x81"));
}

TEST_F(BadInput, ADirectConnectionToTheTransparentPortIsNotForwarded) {
  EXPECT_THAT(get_proxy_reply("GET /stray HTTP/1.1\r\nHost: svc.test\r\n\r\n", "127.0.0.1:61081"), IsEmpty());
}

// Runs `script` with RLIMIT_NOFILE of 512, at which the proxy accepts 192 connections.
Result run_with_low_fd_limit(const std::string& script) {
  write_text("script", script);
  return run_native("ulimit -n 512; cordon run --allow-domain svc.test -- bash script");
}

TEST_F(BadInput, AFloodOfIdleConnectionsBlocksNoOtherClient) {
  EXPECT_THAT(run_with_low_fd_limit("read < <(sleep 100 | tcp hold " + kProxyAddress + " 400) && " +
                                    kCheckProxyWorks),
              Succeeds());
}

TEST_F(BadInput, TunnelsPastTheLimitAreRejectedAndTheRestContinue) {
  EXPECT_THAT(run_with_low_fd_limit("tcp hold " + kProxyAddress + " 400 svc.test:80"),
              AllOf(Prints("open\n192\n"), OutputContains("the limit of 192 open connections was reached")));
}

TEST_F(BadInput, TheProxyStartsLazilyIsConfinedAndExitsWithCordon) {
  Process command(
      make_sandboxed_argv("echo started; read; " + kCheckProxyWorks + " && echo ready; read", kAllowService),
      {.env = {"SECRET=s3cret"}});
  ASSERT_TRUE(command.wait_for_output("started"));
  EXPECT_THAT(run_native("pgrep -x cordon-proxy"), ExitsWith(1));
  command.send("\n");
  ASSERT_TRUE(command.wait_for_output("ready"));
  const std::string proc_directory = format_text("/proc/{}/", find_proxy_pid());
  EXPECT_THAT(read_text(proc_directory + "status"),
              AllOf(HasSubstr("Seccomp:\t2"), HasSubstr("NoNewPrivs:\t1")));
  EXPECT_THAT(read_text(proc_directory + "environ"), IsEmpty());
  command.send_signal(SIGKILL);
  EXPECT_TRUE(wait_until([] { return run_native("pgrep -x cordon-proxy").status != 0; }));
}

}  // namespace
}  // namespace cordon::test
