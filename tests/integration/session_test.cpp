// Sessions: one sandbox shared by many commands.
#include "protocol/session.h"

#include <array>
#include <csignal>

#include "base/files.h"
#include "base/format.h"
#include "base/json.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

const Strings kWorkSessionFlags = {"--session", "work"};
const std::string kWriteMarkerFile = "echo kept > $TMPDIR/mark";
const std::string kReadMarkerFile = "cat $TMPDIR/mark";

Result run_in_work_session(const std::string& script, Strings flags = {}, const Options& options = {}) {
  flags.insert(flags.end(), kWorkSessionFlags.begin(), kWorkSessionFlags.end());
  return run_sandboxed(script, flags, options);
}

pid_t get_session_server_pid() {
  const Json sessions = parse_json(run_cordon({"session", "list", "--json"}).out, "the list");
  return std::stoi(sessions.items.at(0).find("pid")->text);
}

bool wait_until_cleaned_up() {
  return wait_until([] { return list_other_processes().empty() && run_setup("ls -A /tmp").empty(); });
}

// Returns the bytes that a client sends for `DescribeSession`.
std::string capture_describe_request() {
  const auto [client, server] = session::ClientChannel::make_pair();
  EXPECT_TRUE(client.send(session::DescribeSession{}));
  std::array<char, 64> buffer{};
  const ssize_t size = read(server.fd(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

class Sessions : public testing::Test {
  void TearDown() override {
    EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds());
    EXPECT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  }
};

TEST_F(Sessions, AServerStartedByOneCallAnswersTheNext) {
  const std::string start_server_script =
      "(unixsocket listen $TMPDIR/socket > log &); until test -s log; do sleep 0.01; done";
  const std::string connect_script = "unixsocket connect $TMPDIR/socket";
  EXPECT_THAT(run_in_work_session("exec 2> /dev/null; " + start_server_script), Succeeds());
  EXPECT_THAT(run_sandboxed(connect_script), FailsWithErrno(ENOENT));
  EXPECT_THAT(run_sandboxed(connect_script, {"--session", "other"}), FailsWithErrno(ENOENT));
  EXPECT_THAT(run_in_work_session(connect_script), Succeeds());
  EXPECT_TRUE(wait_until([] { return read_text("log") == "ready\nhello\n"; }));
}

TEST_F(Sessions, ALaterCommandCanEndAnEarlierOnesProcess) {
  EXPECT_THAT(run_in_work_session("sleep 1000 &> /dev/null & echo $! > pid"), Succeeds());
  EXPECT_THAT(
      run_in_work_session("kill $(< pid) && while kill -0 $(< pid) 2> /dev/null; do sleep 0.01; done"),
      Succeeds());
}

TEST_F(Sessions, EachCommandHasItsOwnCallersState) {
  EXPECT_THAT(run_in_work_session("true", {}, {.env = {"MINE=first"}}), Succeeds());
  EXPECT_THAT(
      run_native(
          "umask 027; echo -n input | MINE=second GITHUB_TOKEN=s3cret cordon run --session work -- "
          "sh -c 'cat; umask; echo $MINE$GITHUB_TOKEN \"$1\" > /dev/stderr; exit 7' sh 'a  !b' 2> ~/err; "
          "echo $?; cat ~/err"),
      Prints("input0027\n7\nsecond a  !b\n"));
  EXPECT_THAT(run_in_work_session("kill -9 $$"), ExitsWith(137));
  EXPECT_THAT(run_cordon({"run", "--session", "work", "--", "absent"}),
              AllOf(ExitsWith(127), OutputContains("not found")));
  EXPECT_THAT(run_in_work_session("ls /proc/self/fd"), Prints("0\n1\n2\n3\n"));
}

TEST_F(Sessions, CommandsAreConfinedAndEachGetsItsReport) {
  write_text("~/.aws/credentials", "s3cret");
  write_text("~/input", "old");
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(
        run_in_work_session("touch .mcp.json ~/new; cat ~/.aws/credentials; curl -sf http://svc.test"),
        AllOf(Fails(), Not(OutputContains("s3cret")), OutputContains("write ~/project/.mcp.json"),
              OutputContains("write ~/new"), OutputContains("read ~/.aws/credentials"),
              OutputContains("connect svc.test")));
    EXPECT_THAT(run_in_work_session("touch free; false"),
                AllOf(ExitsWith(1), Not(OutputContains("cordon: "))));
  }
  const std::string before = snapshot_tree("~/input");
  EXPECT_THAT(
      run_native("cordon run --session work -c 'chmod 600 /dev/stdin || echo x > /dev/stdin' < ~/input"),
      FailsWithErrno(EROFS));
  EXPECT_EQ(snapshot_tree("~/input"), before);
  EXPECT_FALSE(path_exists(".mcp.json") || path_exists("~/new"));
}

TEST_F(Sessions, ACallNeverJoinsAMorePermissiveSession) {
  run_setup("mkdir ~/other sub");
  write_text("~/kube", "s3cret");
  const Strings broad_flags = {"--allow-write", "~/other"};
  EXPECT_THAT(run_in_work_session("touch ~/other/a && " + kWriteMarkerFile, broad_flags), Succeeds());
  EXPECT_THAT(run_in_work_session(kReadMarkerFile, broad_flags), Prints("kept\n"));
  EXPECT_THAT(run_in_work_session("touch ~/other/b"), AllOf(Fails(), OutputContains("has restarted")));
  EXPECT_THAT(run_in_work_session("touch ../above", {}, {.cwd = "sub"}), FailsWithErrno(EROFS));

  EXPECT_THAT(run_in_work_session("cat ~/kube"), Prints("s3cret"));
  EXPECT_THAT(run_in_work_session("cat ~/kube", {}, {.env = {"KUBECONFIG=" + kHome + "/kube"}}),
              FailsWithErrno(EACCES));
}

TEST_F(Sessions, AChangeOfSettingsHoldsFromTheNextCommand) {
  EXPECT_THAT(run_in_work_session("touch a.pem; " + kWriteMarkerFile), Succeeds());
  write_text("~/.claude/settings.json",
             "\n\n"
             R"json({"permissions": {"allow": ["Bash(ls *)"]}})json");
  Process running(make_sandboxed_argv("echo ready; read; " + kReadMarkerFile, kWorkSessionFlags));
  ASSERT_TRUE(running.wait_for_output("ready"));
  write_text("~/.claude/settings.json", R"({"sandbox": {"filesystem": {"denyWrite": ["~/project/*.pem"]}}})");
  EXPECT_THAT(run_in_work_session("touch a.pem"), AllOf(Fails(), OutputContains("denyWrite")));
  EXPECT_THAT(running.finish(), Prints("ready\nkept\n"));
}

TEST_F(Sessions, AFileThatTheHostReplacesBesideACredentialStaysReadable) {
  write_text("~/.netrc", "s3cret");
  EXPECT_THAT(run_in_work_session("true"), Succeeds());
  for (const std::string name : {"First", "Second"}) {
    run_setup("git config --global user.name " + name + "; echo s3cret > ~/new; mv ~/new ~/.netrc");
    EXPECT_THAT(run_in_work_session("git config user.name; ! cat ~/.netrc"), Prints(name + "\n"));
  }
}

TEST_F(Sessions, ANewNameBesideAHiddenFileOutsideTheHomeDirectoryIsExplained) {
  if (!host_has_namespaces() || get_host_landlock_abi() == 0)
    GTEST_SKIP() << "the broker handles every open, so a new name is readable";
  write_text_as_admin("/home/shared/secret", "s3cret");
  const Strings flags = {"--deny-read", "/home/shared/secret"};
  EXPECT_THAT(run_in_work_session("true", flags), Succeeds());
  for (const std::string file : {"/home/shared/note", "/home/shared/directory/note"}) {
    write_text_as_admin(file, "public");
    EXPECT_THAT(run_in_work_session("cat " + file, flags),
                AllOf(Fails(), OutputContains("read " + file), OutputContains("cordon session stop")));
  }
  EXPECT_THAT(run_cordon({"session", "stop", "work"}), Succeeds());
  EXPECT_THAT(run_in_work_session("cat /home/shared/{,directory/}note", flags), Prints("publicpublic"));
}

TEST_F(Sessions, ANewDirectoryIsUnprotectedOnlyForTheCommandThatCreatedIt) {
  EXPECT_THAT(run_in_work_session("mkdir new && touch new/.envrc"), Succeeds());
  EXPECT_THAT(run_in_work_session("touch new/.envrc"), FailsWithErrno(EACCES));
}

TEST_F(Sessions, EventsGoOnlyWhereNoCommandCanForgeThem) {
  EXPECT_THAT(run_in_work_session("true", {"--events", "events"}),
              AllOf(ExitsWith(125), OutputContains("forge")));
  EXPECT_THAT(run_in_work_session("touch .mcp.json", {"--events", "/tmp/events"}), FailsWithErrno(EACCES));
  EXPECT_THAT(read_text("/tmp/events"), HasSubstr(".mcp.json"));
}

TEST_F(Sessions, ARebaseTodoIsSanitizedAfterEachCommand) {
  run_setup("git init -q; mkdir .git/rebase-merge");
  EXPECT_THAT(run_in_work_session("echo 'exec program' > .git/rebase-merge/git-rebase-todo"),
              OutputContains("unfinished rebase"));
  EXPECT_EQ(read_text(".git/rebase-merge/git-rebase-todo"), "# exec program\n");
}

TEST_F(Sessions, OnlyItsOwnerReachesItAndNeverFromInside) {
  EXPECT_THAT(run_in_work_session(kWriteMarkerFile), Succeeds());
  const std::string address = run_setup("grep -om1 '@cordon/.*' /proc/net/unix | tr -d '\\n'");
  write_text("request", capture_describe_request());
  const std::string describe_script =
      "python3 -c 'import socket, sys; s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)\n"
      "s.connect(\"\\0\" + sys.argv[1][1:]); s.send(open(\"request\", \"rb\").read()); print(s.recv(999))' " +
      address;
  EXPECT_THAT(run_native(describe_script), OutputContains("work"));
  EXPECT_THAT(run_in_work_session(describe_script), OutputContains("ConnectionRefusedError"));
  EXPECT_THAT(
      run_sandboxed(describe_script, make_sandbox_flags(R"({"network": {"allowAllUnixSockets": true}})")),
      OutputContains("ConnectionRefusedError"));
  if (has_real_root()) {
    EXPECT_THAT(run_native(describe_script, {.as_root = true}), Not(OutputContains("work")));
  }
}

TEST_F(Sessions, SignalsReachTheCommandAndKillingTheCallerKillsItsTree) {
  EXPECT_THAT(run_in_work_session(kWriteMarkerFile), Succeeds());
  Process signal_handling_command(
      make_sandboxed_argv("trap 'echo bye; exit 3' TERM; echo ready; read", kWorkSessionFlags));
  ASSERT_TRUE(signal_handling_command.wait_for_output("ready"));
  signal_handling_command.send_signal(SIGTERM);
  EXPECT_TRUE(signal_handling_command.wait_for_output("bye"));
  EXPECT_THAT(signal_handling_command.finish(), ExitsWith(3));

  Process killed(make_sandboxed_argv("(setsid sleep 1000 &); echo ready; sleep 1000", kWorkSessionFlags));
  ASSERT_TRUE(killed.wait_for_output("ready"));
  ASSERT_TRUE(wait_until([] { return run_native("pgrep -cx sleep").out == "2\n"; }));
  killed.send_signal(SIGKILL);
  EXPECT_TRUE(wait_until([] { return run_native("pgrep -x sleep").status == 1; }));
  EXPECT_THAT(run_in_work_session(kReadMarkerFile), Prints("kept\n"));
}

TEST_F(Sessions, ATerminalIsRelayedAndNeverHeld) {
  Process process(
      make_native_argv(
          "cordon run --session work -c 'echo ready; read line; test -t 0 -o -t 1 || echo \"got $line\"\n"
          "(until test -e go; do sleep 0.01; done; echo late; touch alive) &'; echo done; read"),
      {.terminal = true});
  ASSERT_TRUE(process.wait_for_output("ready"));
  process.send("keys\n");
  EXPECT_TRUE(process.wait_for_output("got keys") && process.wait_for_output("done"))
      << process.get_partial_result();
  write_text("go", "");
  EXPECT_TRUE(wait_until([] { return path_exists("alive"); }));
  process.send("\n");
  EXPECT_THAT(process.finish(), Not(OutputContains("late")));
}

TEST_F(Sessions, AnApprovedHostStaysApprovedAndAlwaysKeepsTheSession) {
  const Server server(Machine::service, 7000, [](int connection) { write_all(connection, "hello\n"); });
  const std::string fetch = "cat < /dev/tcp/svc.test/7000";
  EXPECT_THAT(run_in_work_session(kWriteMarkerFile + "; " + fetch), FailsWith("not in allowedDomains"));
  Process prompted_command(make_sandboxed_argv(fetch, kWorkSessionFlags), {.terminal = true});
  ASSERT_TRUE(prompted_command.wait_for_output("Allow it?")) << prompted_command.get_partial_result();
  prompted_command.send("a\n");
  EXPECT_THAT(prompted_command.finish(), AllOf(Succeeds(), OutputContains("hello")));
  EXPECT_THAT(run_in_work_session(fetch + "; " + kReadMarkerFile), Prints("hello\nkept\n"));
  run_setup("rm .claude/settings.local.json");
  EXPECT_THAT(run_in_work_session(fetch), FailsWith("not in allowedDomains"));
}

TEST_F(Sessions, ListAndStop) {
  EXPECT_THAT(run_cordon({"session", "list"}), Prints(""));
  Process running(make_sandboxed_argv("echo ready; read", kWorkSessionFlags));
  ASSERT_TRUE(running.wait_for_output("ready"));
  EXPECT_THAT(run_cordon({"session", "list"}),
              AllOf(OutputContains("work"), OutputContains("1 running"), OutputContains(kProject)));
  EXPECT_THAT(run_cordon({"session", "stop", "wrong"}), AllOf(ExitsWith(125), OutputContains("wrong")));
  EXPECT_THAT(run_cordon({"session", "stop"}), ExitsWith(125));
  EXPECT_THAT(run_cordon({"session", "stop", "work"}), Succeeds());
  EXPECT_EQ(run_setup("ls -A /tmp"), "");
  EXPECT_THAT(running.finish(), AllOf(ExitsWith(125), OutputContains("the session was stopped")));
}

TEST_F(Sessions, AnIdleSessionExits) {
  EXPECT_THAT(run_in_work_session("sleep 1000 &> /dev/null & sleep 1.2; echo not cut short", {},
                                  {.env = {"CORDON_SESSION_IDLE_SECONDS=1"}}),
              Prints("not cut short\n"));
  EXPECT_TRUE(wait_until_cleaned_up());
}

TEST_F(Sessions, ACrashedSessionLeavesNoStaleState) {
  EXPECT_THAT(run_in_work_session("sleep 1000 &> /dev/null & " + kWriteMarkerFile), Succeeds());
  kill(get_session_server_pid(), SIGKILL);
  EXPECT_TRUE(wait_until_cleaned_up());
  EXPECT_THAT(run_in_work_session("ls $TMPDIR"), Prints(""));
  EXPECT_THAT(run_in_work_session("kill -9 -1; sleep 1000"), ExitsWith(125));
  EXPECT_TRUE(wait_until_cleaned_up());
}

TEST_F(Sessions, AFailedStartIsReportedAndLeavesNothing) {
  EXPECT_THAT(run_in_work_session("echo ran", {}, {.cwd = kHome}),
              AllOf(ExitsWith(125), OutputContains("--allow-write")));
  EXPECT_TRUE(wait_until_cleaned_up());
}

TEST_F(Sessions, TwoHundredConcurrentAndTenThousandSequentialCommandsLeakNothing) {
  // Each command waits for all the others, and all of them race to start the session.
  const std::string concurrent_script =
      "rm -f all; mkfifo all; exec 5<> all; : > count\n"
      "for i in {1..200}; do cordon run --session work -- sh -c 'echo $TMPDIR >> count; read line' <&5 & "
      "done\n"
      "until test $(wc -l < count) = 200; do sleep 0.05; done; seq 200 >&5; wait; sort -u count | wc -l";
  const auto run_sequentially = [](int count) {
    return run_native(
        format_text("for ((i = 0; i < {}; ++i)); do cordon run --session work -- /bin/true || exit; done",
                    count),
        {.timeout = std::chrono::seconds(170)});
  };
  // Returns three lines: cordon's process count, the server's descriptor count, and the total resident memory
  // in MiB.
  const auto get_resource_usage = [] {
    const std::string pids = "$(pgrep -d, -x 'cordon|sandbox-init')";
    return run_setup(
        format_text("pgrep -cx 'cordon|sandbox-init'; ls /proc/{}/fd | wc -l; ps -o rss= -p {} | "
                    "awk '{{ s += $1 }} END {{ print int(s / 1024) }}'",
                    get_session_server_pid(), pids));
  };
  ASSERT_THAT(run_native(concurrent_script), Prints("1\n"));
  ASSERT_THAT(run_sequentially(200), Succeeds());
  ASSERT_TRUE(wait_until([&] { return get_resource_usage().starts_with("6\n"); })) << get_resource_usage();
  const std::string before = get_resource_usage();
  ASSERT_THAT(run_sequentially(10'000), Succeeds());
  const auto has_no_leak = [&] {
    const std::string after = get_resource_usage();
    const auto before_values = split(before, '\n');
    const auto after_values = split(after, '\n');
    return after_values[0] == before_values[0] &&
           parse_number(after_values[1]) <= parse_number(before_values[1]) &&
           parse_number(after_values[2]) <= *parse_number(before_values[2]) + 1;
  };
  EXPECT_TRUE(wait_until(has_no_leak)) << before << get_resource_usage();
}

}  // namespace
}  // namespace cordon::test
