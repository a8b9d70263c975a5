// The first connection to an unlisted remote host prompts on the terminal, and only the user can answer.
#include <csignal>

#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

const std::string kConnectPromptText = "wants to connect to svc.test:80";
const std::string kPromptSuffix = "[N] no: ";
const std::string kFetchService = "curl -fsS svc.test";
const Options kOnTerminal{.terminal = true};

testing::AssertionResult wait_for_terminal_text(Process& process, const std::string& text) {
  if (process.wait_for_output(text)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no " << text << " in\n"
                                     << escape_unprintable(process.get_partial_result().out);
}

Result run_with_answers(const std::string& script, const Strings& answers) {
  Process command(make_sandboxed_argv(script), kOnTerminal);
  for (const std::string& answer : answers) {
    EXPECT_TRUE(wait_for_terminal_text(command, kPromptSuffix));
    command.send(answer);
  }
  return command.finish();
}

class Approval : public testing::Test {
  WebServer server_;
};

TEST_F(Approval, ApprovalAppliesToThisRunOnly) {
  for (const auto& [transport, curl] : kCurlByTransport) {
    const Result result = run_with_answers(curl + "svc.test && " + curl + "https://svc.test", {"y\n"});
    EXPECT_THAT(result, AllOf(Succeeds(), OutputContains(kConnectPromptText))) << transport;
    EXPECT_EQ(count_occurrences(result.out, "hello from svc.test"), 2);
  }
  EXPECT_FALSE(path_exists(".claude"));
  EXPECT_THAT(run_with_events(kFetchService), IsDeniedBy("unlisted-host"));
}

TEST_F(Approval, NoIsTheDefaultAndIsRemembered) {
  for (const std::string answer : {"n\n", "\n", "\x04"}) {
    EXPECT_THAT(run_with_answers(kFetchService + " || env -i " + kFetchService, {answer}),
                AllOf(Fails(), OutputContains("denied at the prompt")));
  }
  EXPECT_THAT(WebServer::get_request_log(), IsEmpty());
}

TEST_F(Approval, AlwaysIsSavedAndTrusted) {
  write_text(kLocalFile, "{\n  // mine\n  \"model\": \"x\"\n}\n");
  EXPECT_THAT(run_with_answers(kFetchService, {"what?\n", "a\n"}), Succeeds());
  EXPECT_THAT(read_text(kLocalFile), AllOf(HasSubstr("// mine"), HasSubstr("\"WebFetch(domain:svc.test)\"")));
  EXPECT_THAT(run_sandboxed(kFetchService), PrintsServerGreeting("svc.test"));
}

TEST_F(Approval, ConnectionsToOneHostShareAPrompt) {
  const Result result = run_with_answers(
      "for i in {1..8}; do " + kFetchService + " & env -i " + kFetchService + " & done; wait", {"y\n"});
  EXPECT_EQ(count_occurrences(result.out, "hello from svc.test"), 16) << result;
  EXPECT_EQ(count_occurrences(result.out, kPromptSuffix), 1);
}

TEST_F(Approval, EachHostHasItsOwnPrompt) {
  EXPECT_THAT(run_with_answers(kFetchService + "; curl -fsS other.test", {"y\n", "n\n"}),
              FailsWith("denied connect other.test"));
  EXPECT_EQ(WebServer::get_request_log(), "svc.test /\n");
}

TEST_F(Approval, ALockOrADenyRuleDeniesWithoutAPrompt) {
  const auto denied_without_prompt =
      AllOf(FailsWith("denied connect svc.test"), Not(OutputContains(kConnectPromptText)));
  for (const Strings& flags :
       {make_sandbox_flags(R"({"network": {"strictAllowlist": true}})"),
        Strings{"--settings", make_settings_json("permissions.defaultMode", "\"dontAsk\"")},
        Strings{"--deny-domain", kService}}) {
    EXPECT_THAT(run_sandboxed(kFetchService, flags, kOnTerminal), denied_without_prompt);
  }
  write_text_as_admin(kManagedFile, make_settings_json("sandbox.network.allowManagedDomainsOnly", "true"));
  EXPECT_THAT(run_sandboxed(kFetchService, kAllowService, kOnTerminal),
              AllOf(denied_without_prompt, OutputContains("administrator")));
}

TEST_F(Approval, TheCommandCannotAnswer) {
  write_text("script", "echo y > /dev/tty; (while :; do echo y; sleep 0.01; done) > /dev/tty & " +
                           kFetchService + "; exit");
  Process command(make_sandboxed_argv("bash script"), {.input = "y\ny\n", .terminal = true});
  ASSERT_TRUE(wait_for_terminal_text(command, kPromptSuffix));
  command.send("n\n");
  EXPECT_THAT(command.finish(), AllOf(Fails(), OutputContains("denied at the prompt")));
}

TEST_F(Approval, TheCommandNeitherOverwritesThePromptNorReadsTheAnswer) {
  const Result result = run_with_answers(
      "stty raw -echo; (while :; do printf '<noise>'; sleep 0.01; done) & cat < /dev/tty > stolen &\n" +
          kFetchService + " && stty -a | grep -o -- -icanon",
      {"yes\r"});
  EXPECT_THAT(result, AllOf(Succeeds(), OutputContains("-icanon")));
  const size_t start = result.out.find(kConnectPromptText);
  EXPECT_THAT(result.out.substr(start, result.out.find("yes\r\n") - start), Not(HasSubstr("<noise>")));
  EXPECT_THAT(read_text("stolen"), IsEmpty());
}

TEST_F(Approval, ApprovalIsDiscardedIfTheCommandRanDuringThePrompt) {
  Process command(make_sandboxed_argv("sleep 1000 & " + kFetchService), kOnTerminal);
  ASSERT_TRUE(wait_for_terminal_text(command, kPromptSuffix));
  const pid_t sleep_pid = std::stoi(run_setup("pgrep -P $(ps -o ppid= -C curl | tr -d ' ') | head -1"));
  ASSERT_EQ(kill(sleep_pid, SIGCONT), 0);
  command.send("y\n");
  ASSERT_TRUE(wait_for_terminal_text(command, "answer was discarded"));
  ASSERT_TRUE(wait_for_terminal_text(command, kPromptSuffix));
  EXPECT_THAT(WebServer::get_request_log(), IsEmpty());
  command.send("y\n");
  EXPECT_THAT(command.finish(), Succeeds());
}

TEST_F(Approval, BusyThreadsAndForksAreSuspendedAndResumed) {
  write_text("busy.js", R"(
    const {Worker} = require('worker_threads');
    for (const job of ['require("fs").writeFileSync("file", "x")', 'require("child_process").execSync("true")']) {
      new Worker(`for (;;) ${job}`, {eval: true});
    }
    setTimeout(() => require('http').get('http://svc.test', reply => reply.on('data', text => {
      console.log(String(text));
      process.kill(process.pid, 'SIGKILL');
    })), 300);)");
  EXPECT_THAT(run_with_answers("node busy.js", {"y\n"}),
              AllOf(OutputContains("hello from svc.test"), Not(OutputContains("Error"))));
}

TEST_F(Approval, AShellInsideKeepsItsJobAndTheTerminal) {
  Process shell(make_sandboxed_argv("PS1='[status $?]' exec bash --norc --noediting -i"), kOnTerminal);
  ASSERT_TRUE(wait_for_terminal_text(shell, "[status 0]"));
  shell.send(kFetchService + " && read line && echo got-$line\n");
  ASSERT_TRUE(wait_for_terminal_text(shell, kPromptSuffix));
  shell.send("y\n");
  ASSERT_TRUE(wait_for_terminal_text(shell, "hello from svc.test"));
  shell.send("more\n");
  EXPECT_TRUE(wait_for_terminal_text(shell, "got-more"));
  EXPECT_THAT(shell.get_partial_result(), Not(OutputContains("Stopped")));
}

TEST_F(Approval, ABackgroundJobIsDeniedWithoutAPrompt) {
  const Result result = run_native("set -m; cordon run -- " + kFetchService + " & wait $!", kOnTerminal);
  EXPECT_THAT(result, AllOf(Fails(), OutputContains("--allow-domain svc.test"),
                            Not(OutputContains(kConnectPromptText))));
}

TEST_F(Approval, CtrlCAndSignalsEndTheCommandDuringAPrompt) {
  EXPECT_THAT(run_with_answers("exec " + kFetchService + " --retry 100 --retry-all-errors", {"\x03"}),
              ExitsWith(128 + SIGINT));
  Process command(make_sandboxed_argv("exec " + kFetchService + " --retry 100 --retry-all-errors"),
                  kOnTerminal);
  ASSERT_TRUE(wait_for_terminal_text(command, kPromptSuffix));
  command.send_signal(SIGTERM);
  EXPECT_THAT(command.finish(), ExitsWith(128 + SIGTERM));
}

}  // namespace
}  // namespace cordon::test
