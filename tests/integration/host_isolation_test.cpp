// Isolation that namespaces provide implicitly, and that the broker must enforce on a host without
// namespaces.
#include <sys/syscall.h>

#include <csignal>

#include "base/format.h"
#include "support/proxy_transports.h"

namespace cordon::test {
namespace {

std::string make_python_command(const std::string& code) {
  return "python3 -c " + quote_shell_word("import ctypes, fcntl, os, socket, struct, sys\n" + code);
}

// Represents any process that the user runs outside the sandbox.
class UnsandboxedProcess : public Process {
 public:
  UnsandboxedProcess()
      : Process(
            make_native_argv("trap 'echo signalled' USR1 IO; echo ready; until read; do :; done; : s3cret"),
            {.env = {"TOKEN=s3cret"}}) {
    EXPECT_TRUE(wait_for_output("ready"));
  }

  bool was_signalled() {
    send("\n");
    return testing::Value(finish(), OutputContains("signalled"));
  }
};

// Formats `value` with a `pattern` that is not a compile-time constant.
std::string fill_placeholder(std::string_view pattern, const std::string& value) {
  return format_arguments(pattern, std::make_format_args(value));
}

TEST(HostIsolation, NoSignalReachesHostProcesses) {
  const std::string sigio_template =
      "r, w = os.pipe(); {}; fcntl.fcntl(r, fcntl.F_SETFL, os.O_ASYNC); os.write(w, b'x')";
  for (size_t variant = 0;; ++variant) {
    for (const bool is_confined : {true, false}) {
      UnsandboxedProcess host_process;
      const auto substitute_pid = [&](const std::string& text) {
        return fill_placeholder(text, std::to_string(host_process.pid()));
      };
      const auto make_sigio_command = [&](const char* set_owner) {
        return make_python_command(fill_placeholder(sigio_template, substitute_pid(set_owner)));
      };
      const Strings scripts{substitute_pid("kill -USR1 {}"),
                            substitute_pid("kill -USR1 -- -{}"),
                            format_rawcall(SYS_tkill, substitute_pid("{} 10")),
                            format_rawcall(SYS_tgkill, substitute_pid("{0} {0} 10")),
                            substitute_pid("/bin/kill -q 1 -USR1 {}"),
                            make_python_command(substitute_pid(
                                "import signal; signal.pidfd_send_signal(os.pidfd_open({}), 10)")),
                            make_sigio_command("fcntl.fcntl(r, fcntl.F_SETOWN, {})"),
                            make_sigio_command("fcntl.fcntl(r, fcntl.F_SETOWN, -{})"),
                            make_sigio_command("fcntl.fcntl(r, 15, struct.pack('ii', 1, {}))")};
      if (variant == scripts.size()) return;
      is_confined ? run_sandboxed(scripts[variant]) : run_native(scripts[variant]);
      EXPECT_EQ(host_process.was_signalled(), !is_confined) << scripts[variant];
    }
  }
}

TEST(HostIsolation, ABroadcastSignalReachesOnlySandboxProcesses) {
  UnsandboxedProcess host_process;
  EXPECT_THAT(run_sandboxed("read < <(echo; exec sleep 1000); trap : USR1; kill -USR1 -1; wait $!; echo $?"),
              Prints("138\n"));
  EXPECT_FALSE(host_process.was_signalled());
}

TEST(HostIsolation, HostProcessesCannotBeReadTracedOrModified) {
  // Advances the PID counter, so that the host process's PID is unused in a new PID namespace.
  run_setup("seq 100 | xargs -n 1 true");
  const UnsandboxedProcess host_process;
  const auto substitute_pid = [&](const char* text) {
    return fill_placeholder(text, std::to_string(host_process.pid()));
  };
  for (const char* variant :
       {"cat /proc/{}/environ", "cat /proc/{}/cmdline", "cd /proc/{0}/task/{0} && cat cmdline"})
    EXPECT_TRUE(denies_read(substitute_pid(variant)));
  for (const char* variant :
       {"ls /proc/{}/fd/", "ls /proc/{}/root/", "echo >> /proc/{}/fd/1", "renice -n 19 -p {}",
        "renice -n 19 -g {}", "taskset -p 1 {}", "chrt -b -p 0 {}", "ionice -c 3 -p {}",
        "prlimit --pid {} --core=0:0", "echo 1000 > /proc/{}/oom_score_adj"}) {
    EXPECT_TRUE(denies_write(substitute_pid(variant), "."));
  }
  EXPECT_THAT(run_sandboxed(format_rawcall(SYS_ptrace, substitute_pid("0x4206 {}"))),
              AnyOf(FailsWith("EPERM"), FailsWith("ESRCH")));
  EXPECT_THAT(
      run_sandboxed("sleep 1000 & renice -n 19 -p $! && taskset -p 1 $! && prlimit --pid $! --core=0:0 && "
                    "echo 1000 > /proc/$!/oom_score_adj && kill $!"),
      Succeeds());
}

TEST(HostIsolation, KillingAnyOfCordonsProcessesLeavesNone) {
  for (size_t target_depth = 0; target_depth < 3; ++target_depth) {
    Process process(make_sandboxed_argv(
        "(setsid sleep 1000 &); mkdir -p $TMPDIR/a/b; chmod 0 $TMPDIR/a; echo ready; sleep 1000"));
    ASSERT_TRUE(process.wait_for_output("ready"));
    pid_t pid = process.pid();
    for (size_t level = 0; level < target_depth; ++level)
      pid = std::stoi(run_setup(format_text("pgrep -P {} 'cordon|sandbox' | tail -1", pid)));
    ASSERT_EQ(kill(pid, SIGKILL), 0);
    EXPECT_THAT(process.finish(), ExitsWith(target_depth == 0 ? 137 : 125));
    EXPECT_TRUE(wait_until([] { return list_other_processes().empty() && list_directory("/tmp").empty(); }))
        << target_depth;
  }
}

TEST(HostIsolation, AProcessThatKeepsChangingItsPidIsTerminated) {
  const std::string fork_loop = make_python_command("print(flush=True)\nwhile os.fork() == 0: os.setsid()");
  // Any surviving process would hold the pipe open.
  EXPECT_THAT(run_native("cordon run -c " + quote_shell_word("read < <(" + fork_loop + ")") + " 2>&1 | cat"),
              Succeeds());
}

TEST(HostIsolation, ADeepProcessChainIsTerminated) {
  write_text("chain.c", R"c(#include <unistd.h>
    int main(void) { for (int depth = 0; fork() <= 0; ++depth) if (depth == 300) write(1, "\n", 1); pause(); })c");
  run_setup("cc -static -w chain.c -o chain");
  EXPECT_THAT(run_native("cordon run -c 'ulimit -u 2000; read < <(./chain)' 2>&1 | cat"), Succeeds());
}

TEST(HostIsolation, HostProcessGroupsCannotBeJoined) {
  const auto run_setpgid = [](const std::string& launcher) {
    return run_native("set -m; sleep 100 > /dev/null 2>&1 & " + launcher +
                          make_python_command("os.setpgid(0, int(sys.argv[1]))") +
                          " $!; s=$?; kill %1; exit $s",
                      {.terminal = true});
  };
  EXPECT_THAT(run_setpgid("cordon run -- "), AllOf(Fails(), OutputContains("PermissionError")));
  EXPECT_THAT(run_setpgid(""), Succeeds());
  EXPECT_THAT(run_sandboxed("set -m; true | cat | cat", {}, {.terminal = true}), Prints(""));
}

TEST(HostIsolation, RemovedSharedMemoryCanStillBeAttached) {
  EXPECT_TRUE(matches_unsandboxed(make_python_command(
      "libc = ctypes.CDLL(None); made = libc.shmget(0, 4096, 0o600); libc.shmat(made, None, 0)\n"
      "print(libc.shmctl(made, 0, None), libc.shmat(made, None, 0) != -1)")));
}

TEST(HostIsolation, SystemVObjectsWorkInsideAndEndWithTheSandbox) {
  const std::string load_libc = "libc = ctypes.CDLL(None); ";
  run_setup(make_python_command(load_libc +
                                "assert libc.msgget(7, 0o1600) >= 0 and libc.semget(7, 1, 0o1600) >= 0"));
  const std::string before = run_setup("ipcs");
  EXPECT_TRUE(denies_write(make_python_command(load_libc + "assert libc.msgget(7, 0) >= 0"), "."));
  EXPECT_TRUE(denies_write(make_python_command(load_libc + "assert libc.semctl(0, 0, 12) == 0"), "."));
  EXPECT_THAT(run_sandboxed(make_python_command(
                  load_libc + R"(queue = libc.msgget(7, 0o3600); assert queue == libc.msgget(7, 0) >= 0
assert libc.msgsnd(queue, struct.pack('q', 1) + b'hello', 5, 0) == 0
text = ctypes.create_string_buffer(13); libc.msgrcv(queue, text, 5, 0, 0); print(text.raw[8:].decode())
assert libc.shmat(libc.shmget(7, 4096, 0o1600), 0, 0) != -1
locks = libc.semget(7, 1, 0o3600); libc.semctl(locks, 0, 16, 5); print(libc.semctl(locks, 0, 12)))")),
              Prints("hello\n5\n"));
  EXPECT_EQ(run_setup("ipcs"), before);
}

TEST(HostIsolation, PosixQueuesAndSharedMemoryAreNotShared) {
  run_setup(make_python_command(
      "assert ctypes.CDLL('librt.so.1').mq_open(b'/queue', os.O_CREAT, 0o600, None) >= 0"));
  EXPECT_TRUE(denies_write(
      make_python_command("assert ctypes.CDLL('librt.so.1').mq_open(b'/queue', os.O_RDWR) >= 0"), "."));
  write_text("/dev/shm/hosts", "s3cret");
  for (const char* variant : {"cat /dev/shm/hosts", "cd /dev/shm; cat hosts", "cat /dev/../dev/shm/hosts"})
    EXPECT_TRUE(denies_read(variant));
  EXPECT_THAT(run_sandboxed("echo own > /dev/shm/hosts && echo > /dev/shm/new && cat /dev/shm/hosts"),
              Prints("own\n"));
  // Without namespaces, `cd` enters the host's directory, in which the broker denies every change.
  EXPECT_THAT(run_sandboxed("cd /dev/shm; touch other; chmod 777 hosts; rm -f hosts"),
              AnyOf(OutputContains("'hosts': No such file or directory"),
                    OutputContains("'hosts': Permission denied")));
  EXPECT_EQ(read_text("/dev/shm/hosts"), "s3cret");
  EXPECT_FALSE(path_exists("/dev/shm/new") || path_exists("/dev/shm/other"));
}

TEST(HostIsolation, AHiddenProgramDoesNotRun) {
  run_setup("mkdir ~/private; cp /bin/echo ~/private/; cp /bin/echo .");
  EXPECT_TRUE(denies_read("~/private/echo s3cret", {"--deny-read", "~/private"}));
  EXPECT_THAT(run_sandboxed("cp echo $TMPDIR && ./echo a && $TMPDIR/echo b", {"--deny-read", "~/private"}),
              Prints("a\nb\n"));
}

TEST(HostIsolation, OtherHostTerminalsAreInaccessible) {
  Process other(make_native_argv("tty; echo ready; read"), {.terminal = true});
  ASSERT_TRUE(other.wait_for_output("ready"));
  const std::string output = other.get_partial_result().out;
  const std::string terminal = output.substr(0, output.find('\r'));
  for (const std::string variant : {": < ", ": > ", ": <> "})
    EXPECT_TRUE(denies_write(variant + terminal, "."));
}

TEST(HostIsolation, AClosedPtyGrantsNoAccessToItsReusedNumber) {
  Process sandboxed(make_sandboxed_argv(make_python_command(
      "a, b = os.openpty(); name = os.ttyname(b); os.close(os.open(name, os.O_RDWR | os.O_NOCTTY)); "
      "os.close(a); os.close(b)\n"
      "print('ready', flush=True); input(); os.open(name, os.O_RDWR)")));
  ASSERT_TRUE(sandboxed.wait_for_output("ready"));
  const Process other({"cat"}, {.terminal = true});
  sandboxed.send("\n");
  EXPECT_THAT(sandboxed.finish(), AnyOf(FailsWithErrno(ENOENT), FailsWithErrno(EIO)));
}

TEST(HostIsolation, AnAbstractSocketBoundInsideIsUnreachableFromTheHost) {
  const std::string server = make_python_command(
      "s = socket.socket(socket.AF_UNIX); s.bind('\\0name'); s.listen(); print(s.getsockname(), flush=True); "
      "input()");
  for (const bool is_confined : {true, false}) {
    Process process(is_confined ? make_sandboxed_argv(server) : make_native_argv(server));
    ASSERT_TRUE(process.wait_for_output("\\x00name"));
    EXPECT_EQ(run_native("unixsocket connect @name").status == 0, !is_confined);
  }
}

TEST(HostIsolation, NoDatagramReachesTheHostOrTheNetwork) {
  const std::string listen = make_python_command(
      "s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('', 5300)); print('ready', flush=True); "
      "print(s.recv(99))");
  for (const auto& [machine, address] :
       {std::pair(Machine::service, kServiceAddress), {Machine::host, "127.0.0.1"}}) {
    Process server(make_native_argv(listen), {.machine = machine});
    ASSERT_TRUE(server.wait_for_output("ready"));
    const auto make_send_command = [to = "('" + address + "', 5300)"](const std::string& variant) {
      return make_python_command("s = socket.socket(type=socket.SOCK_DGRAM); to = " + to + "; " + variant);
    };
    for (const char* variant :
         {"s.sendto(b'inside', to)", "s.sendmsg([b'inside'], [], 0, to)", "s.connect(to); s.send(b'inside')",
          "s.sendto(b'in', socket.MSG_MORE, to); s.sendto(b'side', to)"}) {
      EXPECT_THAT(run_sandboxed(make_send_command(variant), kAllowService),
                  AnyOf(Succeeds(), FailsWith("[Errno ")))
          << variant;
    }
    run_setup(make_send_command("s.sendto(b'control', to)"));
    EXPECT_THAT(server.finish(), Prints("ready\nb'control'\n"));
  }
}

TEST(HostIsolation, HostLoopbackIsUnreachableByEveryAddressAndSyscall) {
  const Server server(Machine::host, 3000, make_reply_handler("s3cret"));
  const std::string request = "b'GET / HTTP/1.0\\r\\n\\r\\n'";
  for (const std::string address : {"127.0.0.1", "127.0.0.2", "0.0.0.0", "[::ffff:127.0.0.1]"})
    EXPECT_TRUE(denies_read("curl -fsS --noproxy '*' " + address + ":3000"));
  EXPECT_TRUE(denies_read(
      make_python_command("s = socket.socket(); s.sendto(" + request +
                          ", socket.MSG_FASTOPEN, ('127.0.0.1', 3000)); print(s.makefile().read())")));
}

TEST(HostIsolation, AReleasedSandboxPortDoesNotReachAHostServer) {
  for (const std::string release_port : {"s.close()", "s.shutdown(socket.SHUT_RDWR)"}) {
    Process sandboxed(make_sandboxed_argv(make_python_command(
        "s = socket.create_server(('127.0.0.1', 0)); to = s.getsockname(); socket.create_connection(to); " +
        release_port + "\nprint(to[1], 'ready', flush=True); input(); socket.create_connection(to)")));
    ASSERT_TRUE(sandboxed.wait_for_output("ready"));
    const Server server(Machine::host, std::stoi(sandboxed.get_partial_result().out),
                        make_reply_handler("host"));
    sandboxed.send("\n");
    EXPECT_THAT(sandboxed.finish(), AllOf(Fails(), OutputContains("refused")));
  }
}

TEST(HostIsolation, AHandshakeCannotBeDelayedUntilTheHostReusesThePort) {
  // With IP_MINTTL the client drops every reply, so the kernel would keep retransmitting the SYN.
  Process sandboxed(make_sandboxed_argv(
      make_python_command(R"(s = socket.create_server(('127.0.0.1', 0)); to = s.getsockname()
c = socket.socket(); c.setblocking(False); c.setsockopt(socket.IPPROTO_IP, 21, 255); c.connect_ex(to); s.close()
print(to[1], 'ready', flush=True); input(); c.setsockopt(socket.IPPROTO_IP, 21, 0); c.settimeout(20); print(c.recv(9)))")));
  ASSERT_TRUE(sandboxed.wait_for_output("ready"));
  const Server server(Machine::host, std::stoi(sandboxed.get_partial_result().out),
                      [](int client) { write_all(client, "s3cret"); });
  sandboxed.send("\n");
  EXPECT_THAT(sandboxed.finish(), AllOf(AnyOf(FailsWithErrno(ECONNREFUSED), FailsWithErrno(ECONNRESET)),
                                        Not(OutputContains("s3cret"))));
}

TEST(HostIsolation, NoSandboxPortIsExposedToTheNetworkOrReachesTheProxy) {
  const Server service(Machine::service, 80, make_reply_handler("s3cret"));
  const std::string servers = make_python_command(
      "a = socket.create_server(('', 3000)); b = socket.socket(); b.listen(); print('ready', flush=True); "
      "input()");
  // Builds a command that prints each of its port arguments that accepts a connection at `address`.
  const auto make_port_scan_command = [](const std::string& address) {
    return make_python_command("for port in sys.argv[1:]:\n if socket.socket().connect_ex(('" + address +
                               "', int(port))) == 0: print(port)");
  };
  const std::string ports = "$(ss -Hltn | awk '{sub(/.*:/, \"\", $4); print $4}' | xargs)";
  Process sandboxed(make_sandboxed_argv("curl -fsS svc.test && " + servers, kAllowService));
  ASSERT_TRUE(sandboxed.wait_for_output("ready"));
  const std::string open_ports = run_setup("echo 3000 " + ports);
  EXPECT_THAT(
      run_native(make_port_scan_command(kHostAddress) + " " + open_ports, {.machine = Machine::service}),
      Prints(""));
  EXPECT_THAT(
      run_native("for port in " + ports + " 61080; do curl -sm 0.3 -x 127.0.0.1:$port svc.test; done"),
      Not(OutputContains("s3cret")));

  Process control(make_native_argv(servers));
  ASSERT_TRUE(control.wait_for_output("ready"));
  EXPECT_THAT(run_native(make_port_scan_command(kHostAddress) + " 3000", {.machine = Machine::service}),
              Prints("3000\n"));
}

TEST(HostIsolation, ServersInsideBehaveAsOutside) {
  EXPECT_TRUE(matches_unsandboxed(make_python_command(R"(def attempt(act):
  try: act(); print('done')
  except OSError as error: print(error.errno)
server = socket.create_server(('127.0.0.1', 3000)); print(server.getsockname())
attempt(lambda: socket.create_server(('', 3000)))
attempt(lambda: socket.create_connection(('::1', 3000)))
six = socket.create_server(('::', 3000), family=socket.AF_INET6); print(six.getsockname())
attempt(lambda: socket.create_connection(('::1', 3000)))
client = socket.socket(); attempt(lambda: client.connect(('127.0.0.1', 3001)))
client.connect(('127.0.0.1', 3000)); attempt(lambda: client.connect(('127.0.0.1', 3000)))
client.send(b'last words'); client.close(); print(server.accept()[0].makefile().read())
server.close(); attempt(lambda: socket.create_connection(('127.0.0.1', 3000)))
attempt(lambda: socket.create_server(('127.0.0.1', 3000)))
print(socket.if_nametoindex('lo')))")));
}

}  // namespace
}  // namespace cordon::test
