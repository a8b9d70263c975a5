// Clients without proxy support reach an approved remote host with no configuration, and TCP behaves as it
// does unsandboxed.
#include <sys/socket.h>

#include "base/files.h"
#include "support/proxy_transports.h"

namespace cordon::test {
namespace {

// Expects `script` to fail by default, and to print `expected_output` once svc.test is allowed.
void expect_needs_only_approval(const std::string& script, const std::string& expected_output) {
  EXPECT_THAT(run_sandboxed(script), AllOf(Fails(), OutputContains("--allow-domain svc.test")));
  EXPECT_THAT(run_sandboxed(script, kAllowService),
              AllOf(Prints(expected_output), Not(OutputContains("cordon: "))));
}

void reply_with_byte_count(int connection) {
  write_all(connection, std::to_string(read_all(connection, "the request").size()));
}

TEST(Clients, AHomeNetworksNameResolves) {
  EXPECT_THAT(run_sandboxed("getent hosts nas.home.arpa"), AllOf(Fails(), OutputContains("allowedDomains")));
  EXPECT_THAT(run_sandboxed("getent hosts nas.home.arpa", {"--allow-domain", "nas.home.arpa"}), Succeeds());
}

TEST(Clients, Getent) {
  expect_needs_only_approval("set -o pipefail; getent hosts svc.test | grep -c svc.test", "1\n");
  EXPECT_THAT(run_sandboxed("getent hosts absent.test", {"--allow-domain", "*.test"}), Succeeds())
      << "an unreachable name server does not mean that the name is absent";
  write_text_as_admin("/etc/nsswitch.conf", "passwd: files\nhosts: files\n");
  EXPECT_THAT(run_sandboxed("getent hosts absent.test", {"--allow-domain", "*.test"}), ExitsWith(2));
  EXPECT_THAT(run_sandboxed("getent hosts svc.test && id -un", {"--allow-domain", "*.test"}), Succeeds());
}

TEST(Clients, NodesFetch) {
  const WebServer server;
  expect_needs_only_approval(
      "NODE_EXTRA_CA_CERTS=" + WebServer::kCertificate +
          " node -e \"fetch('https://svc.test').then(r => r.text()).then(console.log)\"",
      "hello from svc.test\n\n");
}

TEST(Clients, Java) {
  const WebServer server;
  write_text("Get.java", R"(class Get { public static void main(String[] none) throws Exception {
    java.net.InetAddress.getLocalHost();
    new java.net.URL("http://svc.test/").openStream().transferTo(System.out);
  }})");
  run_setup("javac -J-XX:TieredStopAtLevel=1 Get.java");
  expect_needs_only_approval("java -XX:-UsePerfData Get", "hello from svc.test\n");
}

TEST(Clients, AStaticGoProgram) {
  const Server server(Machine::service, 7000, [](int connection) { write_all(connection, "hello"); });
  write_text("get.go", R"(package main
import ("io"; "net"; "os")
func main() {
  connection, failure := net.Dial(os.Args[1], "svc.test:7000")
  if failure != nil { panic(failure) }
  io.Copy(os.Stdout, connection)
})");
  run_setup("CGO_ENABLED=0 go build get.go", {.timeout = std::chrono::minutes(2)});
  expect_needs_only_approval("./get tcp && ./get tcp4 && ./get tcp6", "hellohellohello");
}

TEST(Clients, PsqlAgainstPostgresql) {
  const std::string bin_directory = run_setup("ls -d /usr/lib/postgresql/*/bin | tail -1 | tr '\\n' /");
  run_setup(bin_directory +
            "initdb --no-sync -A trust /var/tmp/db; echo host all all all trust >> /var/tmp/db/pg_hba.conf");
  const Process server({bin_directory + "postgres", "-D", "/var/tmp/db", "-h", "*", "-k", "", "-F"},
                       {.machine = Machine::service});
  ASSERT_TRUE(wait_until([&] { return run_native(bin_directory + "pg_isready -h svc.test").status == 0; }));
  expect_needs_only_approval(bin_directory + "psql -h svc.test -Atc 'select 6 * 7' postgres", "42\n");
}

TEST(Clients, GitOverSshWithTheMachinesConfiguration) {
  run_setup(R"sh(cd /var/tmp; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done
    git init -q origin; git -C origin commit -q --allow-empty -m first
    mkdir ~/.ssh; echo "[svc.test]:2222 $(cat host.pub)" > ~/.ssh/known_hosts)sh");
  write_text_as_admin("/etc/ssh/ssh_config.d/svc.conf",
                      "Host svc.test\n  Port 2222\n  IdentityFile /var/tmp/user\n");
  const Process server({"/usr/sbin/sshd", "-De", "-f/dev/null", "-p2222", "-h/var/tmp/host", "-oPidFile=none",
                        "-oAuthorizedKeysFile=/var/tmp/user.pub", "-oStrictModes=no"},
                       {.machine = Machine::service});
  ASSERT_TRUE(wait_for_port(Machine::service, 2222));
  EXPECT_THAT(run_sandboxed("ssh -G svc.test | grep ^port"), Prints("port 2222\n"));
  expect_needs_only_approval("git clone -q svc.test:/var/tmp/origin && git -C origin log --format=%s",
                             "first\n");
}

TEST(Tcp, AHalfCloseAndANonBlockingConnectWork) {
  const Server server(Machine::service, 7000, reply_with_byte_count);
  for (const std::string mode : {"exchange", "epoll"}) {
    EXPECT_THAT(
        run_sandboxed("head -c 3000000 /dev/zero | tcp " + mode + " " + kResolvedServiceAddress + ":7000",
                      kAllowService),
        Prints("3000000"));
  }
}

TEST(Tcp, TheServerMaySendFirst) {
  const Server server(Machine::service, 7000, [](int connection) {
    write_all(connection, "220 ready\n");
    read_all(connection, "the request");
  });
  expect_needs_only_approval("head -1 < /dev/tcp/svc.test/7000", "220 ready\n");
}

TEST(Tcp, AClosedPortRefusesTheConnectItself) {
  const Server server(Machine::service, 7000, reply_with_byte_count);
  for (const std::string mode : {"exchange", "epoll"}) {
    EXPECT_THAT(run_sandboxed("tcp " + mode + " " + kResolvedServiceAddress + ":7001", kAllowService),
                AllOf(Fails(), OutputContains("cannot connect: Connection refused")));
  }
}

TEST(Tcp, AHangingConnectCanBeInterruptedAndBlocksNoOther) {
  const WebServer server;
  // No interface on the test's veth pair has this MAC address, so the connection attempt gets no reply.
  run_setup("ip neighbour add 10.77.0.9 lladdr 02:00:00:00:00:09 dev eth0", {.privileged = true});
  Process command(make_sandboxed_argv(
      "python3 -c \"import signal, socket; signal.signal(signal.SIGALRM, signal.default_int_handler); "
      "signal.alarm(1); socket.create_connection(('10.77.0.9', 80))\" & "
      "env -i curl -fsS svc.test; wait $!",
      {"--allow-domain", "10.77.0.9", "--allow-domain", kService}));
  EXPECT_THAT(command.finish(),
              AllOf(OutputContains("hello from svc.test"), OutputContains("KeyboardInterrupt")));
}

TEST(Tcp, WhatACommandSendsJustBeforeItEndsArrives) {
  std::atomic<size_t> received = 0;
  const Server server(Machine::service, 7000,
                      [&](int connection) { received += read_all(connection, "the request").size(); });
  EXPECT_THAT(run_sandboxed("exec head -c 3000000 /dev/zero > /dev/tcp/svc.test/7000", kAllowService),
              Succeeds());
  EXPECT_TRUE(wait_until([&] { return received == 3000000; })) << received;
}

TEST(Tcp, AServersResetIsNotReportedAsEof) {
  const Server server(Machine::service, 7000, [](int connection) {
    char first_byte = 0;
    EXPECT_EQ(::read(connection, &first_byte, 1), 1);
    const sockaddr unspecified_address{AF_UNSPEC};
    EXPECT_EQ(connect(connection, &unspecified_address, sizeof unspecified_address), 0);
  });
  EXPECT_THAT(run_sandboxed("exec 3<> /dev/tcp/svc.test/7000; echo >&3; cat <&3", kAllowService),
              AllOf(Fails(), OutputContains("reset")));
}

TEST(Tcp, Ipv6Works) {
  run_setup("ip address add fd77::2/64 dev eth0 nodad", {.privileged = true, .machine = Machine::service});
  run_setup("ip address add fd77::1/64 dev eth0 nodad", {.privileged = true});
  add_host_name("fd77::2", "six.test");
  const Process server(
      {"node", "-e", "require('http').createServer((_, r) => r.end('six')).listen(80, 'fd77::2')"},
      {.machine = Machine::service});
  ASSERT_TRUE(wait_until([] { return run_native("curl -s six.test").out == "six"; }));
  for (const auto& [transport, curl] : kCurlByTransport) {
    EXPECT_THAT(run_sandboxed(curl + "six.test", {"--allow-domain", "six.test"}), Prints("six")) << transport;
    EXPECT_THAT(run_sandboxed(curl + "'http://[fd77:0::2]'", {"--allow-domain", "[fd77::2]"}), Prints("six"))
        << transport;
    EXPECT_THAT(run_with_events(curl + "'http://[fd77:0::2]'", {"--allow-domain", "six.test"}),
                IsDeniedBy("unlisted-host"))
        << transport;
  }
  EXPECT_THAT(run_sandboxed("env -i curl -6 -fsS six.test", {"--allow-domain", "six.test"}), Prints("six"));
}

TEST(Tcp, AHostWithoutIpv6HasANetwork) {
  const WebServer server;
  add_host_name("fd77::2", kService);
  for (const auto& [transport, curl] : kCurlByTransport) {
    Strings argv =
        make_sandboxed_argv(curl + "https://svc.test", {"--allow-domain", kService, "--publish", "3000"});
    argv.insert(argv.begin(), {"tcp", "without-ipv6"});
    EXPECT_THAT(run_program(argv), PrintsServerGreeting("svc.test")) << transport;
  }
}

TEST(Tcp, WorksWhenTheBrokerPerformsEveryConnect) {
  const WebServer server;
  for (const auto& [transport, curl] : kCurlByTransport) {
    select_landlock_abi(6);
    EXPECT_THAT(run_sandboxed(curl + "svc.test", kAllowService), PrintsServerGreeting("svc.test"))
        << transport;
  }
}

TEST(Tcp, WorksForARootCaller) {
  if (!has_real_root()) GTEST_SKIP() << "needs root";
  const WebServer server;
  run_setup("mkdir -p /home/root/project", {.as_root = true});
  const Options root_options{.cwd = "/home/root/project", .env = {"HOME=/home/root"}, .as_root = true};
  for (const auto& [transport, curl] : kCurlByTransport) {
    EXPECT_THAT(run_sandboxed(curl + "svc.test", kAllowService, root_options),
                PrintsServerGreeting("svc.test"))
        << transport;
  }
}

TEST(Tcp, NamesStillResolveAfterTheHostReplacesResolvConf) {
  const WebServer server;
  Process command(make_sandboxed_argv("echo ready; read; env -i curl -fsS svc.test", kAllowService));
  ASSERT_TRUE(command.wait_for_output("ready"));
  run_setup("echo nameserver " + kServiceAddress + " > /etc/new; mv /etc/new /etc/resolv.conf",
            {.privileged = true});
  EXPECT_THAT(command.finish(), Prints("ready\nhello from svc.test\n"));
}

}  // namespace
}  // namespace cordon::test
