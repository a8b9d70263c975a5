// `cordon mcp`: the protocol and command execution.

#include <csignal>

#include "base/files.h"
#include "base/format.h"
#include "support/mcp_matchers.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

bool is_sleep_running() {
  return run_native("pgrep -x sleep").status == 0;
}

long read_status_kilobytes(pid_t pid, const std::string& field) {
  const std::string status = read_text(format_text("/proc/{}/status", pid));
  return std::stol(status.substr(status.find(field) + field.size()));
}

class McpSdk : public ::testing::TestWithParam<std::string> {};

TEST_P(McpSdk, TheOfficialClientCanUseEveryFeature) {
  const Server server(Machine::service, 80, make_reply_handler("hello"));
  EXPECT_THAT(run_program({"node", "/opt/agents/sdk_client.mjs", GetParam()}), Prints("passed\n"));
}

INSTANTIATE_TEST_SUITE_P(, McpSdk, ::testing::Values("handshake", "stateless"),
                         [](const auto& param_info) { return param_info.param; });

TEST(Mcp, AnInvalidMessageGetsAnErrorAndTheServerContinues) {
  McpClient client;
  const std::string message_prefix = R"({"jsonrpc": "2.0", "id": "a", )";
  for (
      const auto& [line, code] : std::vector<std::pair<std::string, std::string>>{
          {"{", "-32700"},
          {"\"\xff\"", "-32700"},
          {std::string(1000, '['), "-32700"},
          {"[]", "-32600"},
          {"7", "-32600"},
          {R"({"id": 1, "method": "ping"})", "-32600"},
          {R"({"jsonrpc": "2.0", "id": null, "method": "ping"})", "-32600"},
          {std::string(5 << 20, ' ') + "{}", "-32600"},
          {message_prefix + R"("method": "tools/none"})", "-32601"},
          {message_prefix + R"("method": "tools/call", "params": {"name": "none"}})", "-32602"},
          {message_prefix + R"("method": "tools/call", "params": 1})", "-32602"},
          {message_prefix +
               R"("method": "ping", "params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}})",
           "-32022"}}) {
    client.send(line);
    EXPECT_EQ(get_json_at(client.receive(), "error/code").text, code) << line.substr(0, 100);
  }
  client.send(
      "\r\n"
      R"({"jsonrpc": "2.0", "method": "notifications/none"})"
      "\r\n"
      R"({"jsonrpc": "2.0", "id": 9, "result": {}})");
  EXPECT_THAT(client.call_bash("echo well"), ReturnsText("well\n"));
}

TEST(Mcp, NegotiatesAProtocolVersion) {
  McpClient client;
  for (const auto& [requested, expected] :
       {std::pair{"2024-11-05", "2024-11-05"}, {"1999-01-01", "2025-11-25"}}) {
    client.send(format_text(
        R"({{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {{"protocolVersion": "{}"}}}})",
        requested));
    EXPECT_EQ(get_json_at(client.receive(), "result/protocolVersion").text, expected);
  }
}

TEST(Mcp, BadArgumentsAreExplainedAndRunNothing) {
  McpClient client;
  EXPECT_THAT(client.call_tool("bash", "{}"), IsErrorContaining("command must be a string"));
  for (const std::string extra_arguments : {R"("timeout": 0)", R"("timeout": "5")", R"("timeout": 1e30)"}) {
    EXPECT_THAT(client.call_bash("touch ran", extra_arguments), IsErrorContaining("number of milliseconds"));
  }
  EXPECT_THAT(client.call_bash("touch ran", R"("run_in_background": "no")"),
              IsErrorContaining("true or false"));
  EXPECT_THAT(client.call_bash("touch ran", R"("cwd": "/")"), IsErrorContaining("unknown argument \"cwd\""));
  EXPECT_THAT(client.call_bash(std::string("touch ran\0x", 11)), IsErrorContaining("NUL"));
  EXPECT_THAT(client.call_bash("touch ran #" + std::string(200'000, 'x')), IsErrorContaining("128 KiB"));
  EXPECT_THAT(client.call_tool("bash_output", R"({"id": "7"})"), IsErrorContaining("no background command"));
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(client.call_bash("touch ran", R"("timeout": null, "description": "make it")"),
              ReturnsText("(no output)"));
}

TEST(Mcp, ACommandLineHasBashSemantics) {
  McpClient client;
  for (const std::string line :
       {"echo 'a!b' \"$#\" $'\\'' \\\n c", "cat <<E\n$((1 + 1)) `echo é`\nE",
        "echo a; echo b >&2; echo c > /dev/stdout", "trap 'echo bye' EXIT; echo hi # end", "cat; echo empty",
        "set -e; echo a; exec echo b", "ls /proc/self/fd", "exec 9>lock; echo locked", "yes | head -n 1"}) {
    EXPECT_THAT(client.call_bash(line), ReturnsText(run_native("(" + line + "\n) 2>&1 </dev/null").out))
        << line;
  }
  EXPECT_THAT(client.call_bash("set -x; true"), ReturnsText("++ true\n"));
  EXPECT_THAT(client.call_bash("echo a; exit 3"),
              AllOf(TextContains("a\n"), IsErrorContaining("exit status 3")));
  EXPECT_THAT(client.call_bash("--help"), IsErrorContaining("exit status 127"));
  EXPECT_THAT(client.call_bash("if"), IsErrorContaining("syntax error"));
}

TEST(Mcp, APlainLineNeedsNoShellAndBehavesAsWithOne) {
  write_text("sub/script", "echo ${BASH_VERSION:+bash}", 0755);
  McpClient client;
  client.call_bash("cd sub");
  for (const std::string line : {"printenv  PWD", "readlink /proc/self/cwd /proc/self/fd/0", "ls -a absent .",
                                 "./script", "type cd", "A=1 printenv A", "ls -d ~ *"}) {
    EXPECT_EQ(client.call_bash(line).text, client.call_bash(line + ";").text) << line;
  }
  EXPECT_THAT(client.call_bash("absent"), IsErrorContaining("exit status 127"));
  EXPECT_THAT(client.call_bash("pgrep -x bash"), IsErrorContaining("exit status 1"));
  EXPECT_THAT(McpClient({"env", "BASH_FUNC_ls%%=() { echo mine; }", "cordon", "mcp"}).call_bash("ls"),
              ReturnsText("mine\n"));
}

TEST(Mcp, TheWorkingDirectoryPersistsAndGrantsNothing) {
  McpClient client;
  run_setup("mkdir ~/other $'it\\'s\\n $(here)'");
  client.call_bash("cd it*; false");
  EXPECT_THAT(client.call_bash("pwd"), ReturnsText(kProject + "/it's\n $(here)\n"));
  client.call_bash("cd ~/other");
  EXPECT_THAT(client.call_bash("touch new"), IsErrorContaining("denied write ~/other/new"));
  client.call_bash("cd $TMPDIR; echo kept > file");
  EXPECT_THAT(client.call_bash("cat file; cd ~/project"), ReturnsText("kept\n"));
  EXPECT_THAT(client.call_bash("pwd"), ReturnsText(kProject + "\n"));
}

TEST(Mcp, ACommandDoesNotRunIfItsWorkingDirectoryWasRemoved) {
  McpClient client;
  client.call_bash("mkdir sub; cd sub");
  run_setup("rmdir sub");
  EXPECT_THAT(client.call_bash("touch ran"), IsErrorContaining("cannot enter the working directory"));
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(client.call_bash("pwd"), ReturnsText(kProject + "\n"));
}

TEST(Mcp, LongOutputIsTruncatedInTheMiddleWithBoundedMemory) {
  McpClient client;
  const ToolResult result = client.call_bash("echo first; yes €€€ | head -c 100000000; echo last");
  EXPECT_THAT(result.text, AllOf(StartsWith("first\n"), HasSubstr("bytes cut"), ::testing::EndsWith("last\n"),
                                 Not(HasSubstr("\ufffd"))));
  EXPECT_LT(result.text.size(), 30'100);
  EXPECT_LT(read_status_kilobytes(client.pid(), "VmHWM:"), 10'000);
  EXPECT_THAT(client.call_bash("printf %030000d 0"), ReturnsText(std::string(30'000, '0')));
  EXPECT_THAT(client.call_bash(R"(printf 'a\0b\377c\342\202')"),
              ReturnsText(std::string("a\0b", 3) + "\ufffdc\ufffd"));
}

TEST(Mcp, ATimeoutKillsTheWholeTreeAndKeepsTheSession) {
  McpClient client;
  client.call_bash("echo kept > $TMPDIR/file");
  EXPECT_THAT(client.call_bash("setsid sleep 1000 & sleep 1000", R"("timeout": 200)"),
              IsErrorContaining("timed out after 200 ms"));
  EXPECT_TRUE(wait_until([] { return !is_sleep_running(); }));
  EXPECT_THAT(client.call_bash("cat $TMPDIR/file"), ReturnsText("kept\n"));
}

TEST(Mcp, AServerStartedByOneCallAnswersTheNextAndMayKeepPrinting) {
  McpClient client;
  client.call_bash(
      "mkfifo $TMPDIR/go; (read < $TMPDIR/go; seq 100000 && socat TCP-LISTEN:3000 'EXEC:echo hello') &");
  EXPECT_THAT(client.call_bash("echo > $TMPDIR/go; socat -u TCP:127.0.0.1:3000,forever,interval=0.02 -"),
              ReturnsText("hello\n"));
}

TEST(Mcp, ABackgroundCommandIsReadIncrementallyAndRemovedOnExit) {
  McpClient client;
  run_setup("mkfifo go");
  EXPECT_THAT(
      client.call_bash(
          R"(cd /; printf 'one\342'; touch $OLDPWD/begun; read < $OLDPWD/go; printf '\202\254'; exit 4)",
          kBackgroundArgument),
      TextContains("id \"1\""));
  ASSERT_TRUE(wait_until([] { return path_exists("begun"); }));
  EXPECT_THAT(client.call_tool("bash_output", R"({"id": "1", "wait": 10})"),
              ReturnsText("onecordon: it is still running"));
  run_setup("echo > go");
  EXPECT_THAT(client.call_tool("bash_output", R"({"id": "1", "wait": 60000})"),
              AllOf(TextContains("€cordon: it has ended"), IsErrorContaining("exit status 4")));
  EXPECT_THAT(client.call_tool("bash_stop", R"({"id": "1"})"), IsErrorContaining("no background command"));
  EXPECT_THAT(client.call_bash("pwd"), ReturnsText(kProject + "\n"));
}

TEST(Mcp, ACancelledCallIsKilledAndGetsNoResult) {
  McpClient client;
  const long id = client.start_bash("sleep 1000");
  ASSERT_TRUE(wait_until(is_sleep_running));
  client.send(format_text(
      R"({{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {{"requestId": {}}}}})", id));
  EXPECT_TRUE(wait_until([] { return !is_sleep_running(); }));
  EXPECT_THAT(client.call_bash("echo next"), ReturnsText("next\n"));
}

TEST(Mcp, TwoHundredCallsRunAtOnceAndLeaveNoDescriptor) {
  constexpr size_t kCallCount = 200;
  McpClient client;
  client.call_bash("mkdir begun; mkfifo go");
  const auto count_descriptors = [&] {
    return list_directory(format_text("/proc/{}/fd", client.pid())).size();
  };
  const size_t before = count_descriptors();
  const Fd start_fifo(open("go", O_RDWR | O_CLOEXEC));
  for (size_t call = 0; call < kCallCount; ++call)
    client.start_bash(format_text(": > begun/{0}; read -N 1 < go; printf {0}", call));
  ASSERT_TRUE(wait_until([] { return list_directory("begun").size() == kCallCount; }));
  write_all(start_fifo.get(), std::string(kCallCount, 'x'));
  for (size_t call = 0; call < kCallCount; ++call) {
    const Json response = client.receive();
    EXPECT_THAT(ToolResult(response),
                ReturnsText(std::to_string(std::stol(get_json_at(response, "id").text) - 2)));
  }
  EXPECT_TRUE(wait_until([&] { return count_descriptors() <= before; }));
}

TEST(Mcp, NothingOutlivesTheServer) {
  for (const int signal_number : {SIGTERM, SIGKILL}) {
    {
      McpClient client;
      client.call_bash("sleep 1000 &");
      client.call_bash("sleep 1000", kBackgroundArgument);
      ASSERT_TRUE(wait_until(is_sleep_running));
      kill(client.pid(), signal_number);
      EXPECT_TRUE(wait_until([] { return !is_sleep_running(); }));
    }
    EXPECT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  }
}

TEST(Mcp, CallsThatWerePipedInAreAnsweredBeforeItExits) {
  const std::string call = R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": )"
                           R"({"name": "bash", "arguments": {"command": "expr 40 + 2"}}})";
  EXPECT_THAT(run_cordon({"mcp"}, {.input = call}), AllOf(Succeeds(), OutputContains(R"("42\n")")));
}

}  // namespace
}  // namespace cordon::test
