// `cordon mcp`: permission decisions, prompts and settings.

#include "base/format.h"
#include "support/hosts.h"
#include "support/mcp_matchers.h"
#include "support/settings_files.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

const Strings kMcpServer{"cordon", "mcp"};

TEST(McpPermissions, ADenialTellsTheModelWhatToDo) {
  write_text("~/.aws/credentials", "dummy secret");
  McpClient client({"env", "GITHUB_TOKEN=dummy secret", "cordon", "mcp"});
  EXPECT_THAT(client.call_bash("cat ~/.aws/credentials /proc/*/environ; env"),
              Not(TextContains("dummy secret")));
  EXPECT_THAT(client.call_bash("touch ~/new"),
              AllOf(IsErrorContaining("denied write ~/new"), TextContains("cordon allow write"),
                    TextContains("dangerouslyDisableSandbox")));
  EXPECT_THAT(client.call_bash("touch new"), ReturnsText("(no output)"));
}

TEST(McpPermissions, WithoutElicitationEveryPromptIsADenial) {
  const Server server(Machine::service, 80, make_reply_handler("hello"));
  write_text(kUserFile, R"j({"permissions": {"ask": ["Bash(touch *)"], "deny": ["Bash(mkdir *)"]}})j");
  for (const char* capabilities : {"{}", R"({"elicitation": {"url": {}}})"}) {
    McpClient client(kMcpServer, capabilities);
    EXPECT_THAT(client.call_bash("touch ran"), IsErrorContaining("this client cannot prompt"));
    EXPECT_THAT(client.call_bash("echo > ran", kDisableSandboxArgument),
                IsErrorContaining("this client cannot prompt"));
    EXPECT_THAT(client.call_bash("mkdir ran"), IsErrorContaining("the deny rule Bash(mkdir *)"));
    EXPECT_THAT(client.call_bash("curl -f http://svc.test"), IsErrorContaining("allowedDomains"));
  }
  EXPECT_FALSE(path_exists("ran"));
}

TEST(McpPermissions, OnlyAnExplicitApprovalRunsACommandUnsandboxed) {
  McpClient client(kMcpServer, kElicitationCapability);
  for (const char* response :
       {R"("result": {"action": "accept"})", R"("result": {"action": "accept", "content": {"answer": "no"}})",
        R"("result": {"action": "cancel", "content": {"answer": "yes"}})",
        R"("error": {"code": 1, "message": "m"})"}) {
    client.start_bash("touch ~/ran", kDisableSandboxArgument);
    client.send(format_text(R"({{"jsonrpc": "2.0", "id": {}, {}}})",
                            to_json(get_json_at(client.receive(), "id")), response));
    EXPECT_THAT(ToolResult(client.receive()), IsErrorContaining("not run")) << response;
  }
  EXPECT_FALSE(path_exists("~/ran"));
  client.start_bash("touch ~/ran; cd /usr", kDisableSandboxArgument);
  EXPECT_THAT(client.answer_prompt("yes"), AllOf(HasSubstr("touch ~/ran"), HasSubstr("OUTSIDE")));
  EXPECT_THAT(ToolResult(client.receive()), ReturnsText("cordon: the command ran outside the sandbox"));
  EXPECT_TRUE(path_exists("~/ran"));
  EXPECT_THAT(client.call_bash("pwd"), ReturnsText("/usr\n"));
}

TEST(McpPermissions, ACommandOutsideIsTimedOutToo) {
  McpClient client(kMcpServer, kElicitationCapability);
  client.start_bash("sleep 1000 & sleep 1000", kDisableSandboxArgument + R"(, "timeout": 100)");
  client.answer_prompt("yes");
  EXPECT_THAT(ToolResult(client.receive()), IsErrorContaining("timed out"));
  EXPECT_TRUE(wait_until([] { return run_native("pgrep -x sleep").status != 0; }));
}

TEST(McpPermissions, CancellingACallCancelsItsPrompt) {
  McpClient client(kMcpServer, kElicitationCapability);
  const long id = client.start_bash("touch ~/ran", kDisableSandboxArgument);
  const std::string prompt_id = get_json_at(client.receive(), "id").text;
  client.send(format_text(
      R"({{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {{"requestId": {}}}}})", id));
  EXPECT_EQ(get_json_at(client.receive(), "params/requestId").text, prompt_id);
  client.send(R"({"jsonrpc": "2.0", "result": {"action": "accept", "content": {"answer": "yes"}}, "id": ")" +
              prompt_id + "\"}");
  EXPECT_THAT(client.call_bash("ls ~"), ReturnsText("project\n"));
}

TEST(McpPermissions, AStatelessApprovalIsValidOnceAndOnlyForTheDisplayedCommand) {
  McpClient client;
  const auto call_tool = [&](const std::string& file, const std::string& prompt_id) {
    client.send(
        R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "bash", "_meta": {)"
        R"("io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": )" +
        kElicitationCapability +
        R"(}, "inputResponses": {"question": {"action": "accept", "content": {"answer": "yes"}}}, "requestState": )" +
        prompt_id + R"(, "arguments": {"command": "touch ~/)" + file + "\", " + kDisableSandboxArgument +
        "}}}");
    return client.receive();
  };
  const std::string prompt_id = to_json(get_json_at(call_tool("shown", "null"), "result/requestState"));
  EXPECT_FALSE(path_exists("~/shown"));
  EXPECT_EQ(get_json_at(call_tool("other", R"("made up")"), "error/code").text, "-32602");
  EXPECT_EQ(get_json_at(call_tool("other", prompt_id), "result/resultType").text, "complete");
  EXPECT_EQ(get_json_at(call_tool("other", prompt_id), "error/code").text, "-32602");
  EXPECT_TRUE(path_exists("~/shown"));
  EXPECT_FALSE(path_exists("~/other"));
}

TEST(McpPermissions, AHostCanBeDeniedOrSaved) {
  const Server server(Machine::service, 80, make_reply_handler("hello"));
  add_host_name(kServiceAddress, "other.test");
  McpClient client(kMcpServer, kElicitationCapability);
  client.start_bash("echo kept > $TMPDIR/file; curl -fsS http://other.test");
  EXPECT_THAT(client.answer_prompt("no"), HasSubstr("other.test:80"));
  EXPECT_THAT(ToolResult(client.receive()), IsErrorContaining("denied at the prompt"));
  client.start_bash("curl -fsS http://svc.test");
  client.answer_prompt("always");
  EXPECT_THAT(ToolResult(client.receive()), ReturnsText("hello"));
  EXPECT_THAT(client.call_bash("cat $TMPDIR/file"), ReturnsText("kept\n"));
  EXPECT_THAT(McpClient().call_bash("curl -fsS http://svc.test"), ReturnsText("hello"));
}

TEST(McpPermissions, AChangeOfSettingsHoldsFromTheNextCall) {
  McpClient client;
  EXPECT_THAT(client.call_bash("touch a.pem"), ReturnsText("(no output)"));
  write_text(kLocalFile, make_settings_json("sandbox.filesystem.denyWrite", R"(["*.pem"])"));
  EXPECT_THAT(client.call_bash("touch b.pem"), IsErrorContaining("denyWrite"));
  write_text(kLocalFile, "{");
  EXPECT_THAT(client.call_bash("touch c"), IsErrorContaining("not valid JSON"));
  write_text(kLocalFile, make_settings_json("sandbox.filesystem.allowWrite", R"(["~"])"));
  EXPECT_THAT(client.call_bash("touch b.pem ~/new"), IsErrorContaining("cordon trust"));
  EXPECT_THAT(run_native("ls"), Prints("a.pem\nb.pem\n"));
}

TEST(McpPermissions, TheDecisionUsesTheCommandsWorkingDirectory) {
  write_text(
      kUserFile,
      R"j({"sandbox": {"excludedCommands": ["printenv *", "sh *"]}, "permissions": {"allow": ["Bash"]}})j");
  write_text("sub/script", "printenv CORDON_SANDBOX");
  McpClient client;
  client.call_bash("cd sub");
  EXPECT_THAT(client.call_bash("printenv CORDON_SANDBOX"), TextContains("the command ran outside"));
  EXPECT_THAT(client.call_bash("sh script"), ReturnsText("1\n"));
  EXPECT_THAT(client.call_bash("rm -rf .."), IsErrorContaining("it removes"));
  client.call_bash("cd $TMPDIR");
  EXPECT_THAT(client.call_bash("printenv CORDON_SANDBOX"), ReturnsText("1\n"));
}

TEST(McpPermissions, NothingRunsOnAnUnsupportedHostUnlessTheSettingsAllowIt) {
  McpClient client(wrap_for_unsupported_host(kMcpServer), kElicitationCapability);
  EXPECT_THAT(client.call_bash("touch ~/ran"), IsErrorContaining("Landlock"));
  EXPECT_FALSE(path_exists("~/ran"));
  write_text(kUserFile, make_settings_json("sandbox.failIfUnavailable", "false"));
  client.start_bash("touch ~/ran");
  EXPECT_THAT(client.answer_prompt("yes"), HasSubstr("no sandbox can start here"));
  EXPECT_THAT(ToolResult(client.receive()), ReturnsText("cordon: the command ran outside the sandbox"));
}

}  // namespace
}  // namespace cordon::test
