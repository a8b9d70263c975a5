// Under the hook, Claude Code's file tools reach the files that commands have written to the private /tmp.
#include "base/json.h"
#include "base/paths.h"
#include "support/hosts.h"
#include "support/mcp_client.h"
#include "support/real_agents.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

using ::testing::_;
using ::testing::ElementsAre;
using ::testing::EndsWith;

// Uses the session that the hook uses for the conversation "one".
Result run_in_conversation(const std::string& script) {
  return run_sandboxed(script, {"--session", "claude-one"});
}

std::string make_file_tool_event(const std::string& path, const std::string& tool = "Read") {
  return to_json(Json::object(
      {{"hook_event_name", Json::string("PreToolUse")},
       {"session_id", Json::string("one")},
       {"scratchpad_dir", Json::string("/tmp/scratchpad")},
       {"tool_name", Json::string(tool)},
       {"tool_input",
        Json::object({{tool == "NotebookEdit" ? "notebook_path" : "file_path", Json::string(path)},
                      {"limit", Json::number(5)}})}}));
}

Result send_file_tool_event(const std::string& path, const std::string& tool = "Read") {
  return run_cordon({"hook"},
                    {.env = {"CLAUDE_PROJECT_DIR=" + kProject}, .input = make_file_tool_event(path, tool)});
}

std::string get_answer_field(const Result& result, const std::string& field) {
  return get_json_at(parse_json(result.out, "the answer"), "hookSpecificOutput/" + field).text;
}

std::string get_redirected_path(const std::string& path, const std::string& tool = "Read") {
  return get_answer_field(send_file_tool_event(path, tool), "updatedInput/file_path");
}

class HookFileTools : public testing::Test {
  void SetUp() override { NEEDS_NAMESPACES("a private /tmp is a mount"); }
  void TearDown() override { EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds()); }
};

TEST_F(HookFileTools, APrivateFileIsRedirectedToACopyWithoutBeingAllowed) {
  run_setup("mkdir /tmp/scratchpad");
  for (const std::string root : {"/tmp", "/var/tmp", "/tmp/scratchpad"}) {
    const std::string path = root + "/new/shot.png";
    ASSERT_THAT(run_in_conversation("mkdir " + root + "/new; echo image > " + path), Succeeds());
    const Result result = send_file_tool_event(path);
    const std::string copy_path = get_answer_field(result, "updatedInput/file_path");
    EXPECT_THAT(copy_path, AllOf(StartsWith(root + "/cordon-files-"), EndsWith("/new/shot.png")));
    EXPECT_EQ(read_text(copy_path), "image\n");
    EXPECT_EQ(get_answer_field(result, "updatedInput/limit"), "5");
    EXPECT_THAT(result, Not(OutputContains("permissionDecision")));
    EXPECT_EQ(get_answer_field(send_file_tool_event(path, "NotebookEdit"), "updatedInput/notebook_path"),
              copy_path);
    EXPECT_FALSE(path_exists(root + "/new"));
  }
  ASSERT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds());
  EXPECT_EQ(run_setup("find /tmp /var/tmp -name 'cordon-files-*'"), "");
}

TEST_F(HookFileTools, ACopyAndItsPrivateFileFollowEachOther) {
  ASSERT_THAT(run_in_conversation("echo 'echo the first version' > /tmp/script; chmod +x /tmp/script"),
              Succeeds());
  const std::string copy_path = get_redirected_path("/tmp/script", "Edit");
  write_text(copy_path, "echo edited\n");
  EXPECT_THAT(run_in_conversation("/tmp/script; echo appended >> /tmp/script"), Prints("edited\n"));
  EXPECT_THAT(send_file_tool_event(copy_path), Prints(""));
  EXPECT_EQ(read_text(copy_path), "echo edited\nappended\n");
  EXPECT_FALSE(path_exists("/tmp/script"));
  ASSERT_THAT(run_in_conversation("rm /tmp/script"), Succeeds());
  EXPECT_EQ(get_redirected_path(copy_path), "/tmp/script");
}

TEST_F(HookFileTools, ALaterWriteOnTheHostEndsTheRedirection) {
  ASSERT_THAT(run_in_conversation("echo private > /tmp/file"), Succeeds());
  EXPECT_EQ(read_text(get_redirected_path("/tmp/file")), "private\n");
  write_text("/tmp/file", "host\n");
  EXPECT_THAT(send_file_tool_event("/tmp/file"), Prints(""));
  EXPECT_THAT(run_in_conversation("cat /tmp/file"), Prints("host\n"));
}

TEST_F(HookFileTools, OnlyARegularFileWithNoSymlinkInItsPathIsExported) {
  write_text("~/other/file", "s3cret");
  ASSERT_THAT(
      run_in_conversation("cd /tmp; echo > regular; ln -s ~/other/file link; ln -s ~/other directory-link; "
                          "mkfifo fifo; mkdir directory"),
      Succeeds());
  EXPECT_THAT(get_redirected_path("/tmp/regular"), HasSubstr("cordon-files-"));
  for (const std::string name :
       {"link", "directory-link/file", "fifo", "directory", "missing", "../home/tester/other/file"})
    EXPECT_THAT(send_file_tool_event("/tmp/" + name), Prints("")) << name;
}

TEST_F(HookFileTools, AnEditIsNotCarriedThroughASymlinkThatHasReplacedTheFile) {
  write_text("~/other/file", "old");
  ASSERT_THAT(run_in_conversation("mkdir /tmp/sub; echo > /tmp/file; echo > /tmp/sub/file; echo > /tmp/kept"),
              Succeeds());
  Strings copy_paths;
  for (const char* path : {"/tmp/file", "/tmp/sub/file", "/tmp/kept"})
    copy_paths.push_back(get_redirected_path(path, "Edit"));
  ASSERT_THAT(run_in_conversation("ln -sf ~/other/file /tmp/file; rm -r /tmp/sub; ln -s ~/other /tmp/sub"),
              Succeeds());
  for (const std::string& copy_path : copy_paths) write_text(copy_path, "new");
  EXPECT_THAT(run_in_conversation("cat /tmp/kept"),
              AllOf(Prints("new"), OutputContains("was not applied to /tmp/file"),
                    OutputContains("was not applied to /tmp/sub/file")));
  EXPECT_EQ(read_text("~/other/file"), "old");
}

TEST_F(HookFileTools, ACopyIsNotWrittenThroughASymlinkInTheExportDirectory) {
  run_setup("mkdir ~/other");
  ASSERT_THAT(run_in_conversation("mkdir /tmp/sub; echo 1 > /tmp/first; echo 2 > /tmp/sub/file"), Succeeds());
  const std::string export_directory(get_parent_directory(get_redirected_path("/tmp/first")));
  ASSERT_THAT(export_directory, StartsWith("/tmp/cordon-files-"));
  run_setup("ln -s ~/other " + export_directory + "/sub");
  EXPECT_THAT(send_file_tool_event("/tmp/sub/file"), Not(OutputContains("updatedInput")));
  EXPECT_EQ(run_setup("ls -A ~/other"), "");
  run_setup("rm " + export_directory + "/sub");
  EXPECT_EQ(read_text(get_redirected_path("/tmp/sub/file")), "2\n");
}

TEST_F(HookFileTools, ACommandCannotChangeTheCopy) {
  ASSERT_THAT(run_in_conversation("echo old > /tmp/file"), Succeeds());
  const std::string copy_path = get_redirected_path("/tmp/file");
  EXPECT_THAT(run_in_conversation("ln -sf /etc/passwd " + copy_path + " && grep -c ^root: " + copy_path),
              Prints("1\n"));
  EXPECT_EQ(read_text(copy_path), "old\n");
}

TEST_F(HookFileTools, AnAskRuleForTheOriginalPathStillAsks) {
  write_text(kUserFile, R"j({"permissions": {"ask": ["Read(//tmp/review/**)", "Edit(//tmp/notes)"]}})j");
  ASSERT_THAT(run_in_conversation("mkdir /tmp/review; echo > /tmp/review/file; echo > /tmp/notes"),
              Succeeds());
  EXPECT_EQ(get_answer_field(send_file_tool_event("/tmp/review/file"), "permissionDecision"), "ask");
  EXPECT_EQ(get_answer_field(send_file_tool_event("/tmp/notes", "Write"), "permissionDecision"), "ask");
  EXPECT_THAT(send_file_tool_event("/tmp/notes"), Not(OutputContains("permissionDecision")));
  EXPECT_EQ(
      get_answer_field(send_file_tool_event(get_redirected_path("/tmp/notes"), "Edit"), "permissionDecision"),
      "ask");
}

TEST_F(HookFileTools, AFileThatIsTooLargeToCopyIsExplained) {
  ASSERT_THAT(run_in_conversation("truncate -s 65M /tmp/large"), Succeeds());
  EXPECT_THAT(
      send_file_tool_event("/tmp/large"),
      AllOf(Succeeds(), OutputContains("only a command can access"), Not(OutputContains("updatedInput"))));
}

TEST(HookFileToolErrors, NoneBlocksTheTool) {
  write_text(kUserFile, "{");
  EXPECT_THAT(run_cordon({"hook"}, {.env = {"CLAUDE_PROJECT_DIR=" + kProject},
                                    .input = R"({"hook_event_name": "PreToolUse", "tool_name": "Bash"})"}),
              ExitsWith(2));
  for (const std::string path : {"/tmp/file", "/etc/passwd", "relative", ""}) {
    EXPECT_THAT(send_file_tool_event(path), Prints("")) << path;
    EXPECT_THAT(run_cordon({"hook"}, {.input = make_file_tool_event(path)}), Prints("")) << path;
  }
}

Json make_file_call(const std::string& tool, const std::string& input) {
  return Json::object({{"name", Json::string(tool)}, {"input", parse_json(input, "the input")}});
}

TEST(ClaudeCode, ItsFileToolsAndItsShellAgreeOnTmp) {
  NEEDS_NAMESPACES("a private /tmp is a mount");
  write_text(
      kUserFile,
      R"j({"permissions": {"allow": ["Read(//tmp/**)", "Edit", "Write"], "ask": ["Read(//tmp/ask)"]}})j");
  const std::vector<Json> calls{
      make_file_call(
          "Write",
          R"({"file_path": "/tmp/script", "content": "echo one; echo saved | tee /tmp/out > /tmp/ask\n"})"),
      make_bash_call("bash /tmp/script; echo 'echo two' >> /tmp/script"),
      make_file_call("Read", R"({"file_path": "/tmp/out"})"),
      make_file_call("Read", R"({"file_path": "/tmp/ask"})"),
      make_file_call("Read", R"({"file_path": "/tmp/script"})"),
      make_file_call("Edit", R"({"file_path": "/tmp/script", "old_string": "one", "new_string": "edited"})"),
      make_bash_call("bash /tmp/script")};
  run_setup("cordon hook --install claude");
  EXPECT_THAT(run_claude(calls),
              ElementsAre(_, StartsWith("one\n"), HasSubstr("saved"), HasSubstr("the ask rule"),
                          HasSubstr("echo two"), _, "edited\ntwo"));
  EXPECT_FALSE(path_exists("/tmp/out"));

  // A configuration without the file tools' matcher, as cordon 0.1.0 installed it.
  run_setup("rm /tmp/script; sed -i 's/Read|Edit|Write/Other/' " + kUserFile);
  EXPECT_THAT(run_claude({calls[0], calls[1], calls[2]}),
              ElementsAre(_, StartsWith("one\n"), HasSubstr("does not exist")));
}

TEST(ClaudeCode, ItsReadToolOpensAnImageThatACommandSavedOnlyWithItsUsualPermission) {
  NEEDS_NAMESPACES("a private /tmp is a mount");
  run_setup("cordon hook --install claude");
  const std::vector<Json> calls{
      make_bash_call(
          "echo "
          "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg== "
          "| base64 -d > /tmp/shot.png"),
      make_file_call("Read", R"({"file_path": "/tmp/shot.png"})")};
  EXPECT_THAT(run_claude(calls), ElementsAre(_, HasSubstr("haven't granted")));
  EXPECT_THAT(run_claude(calls, kSkipPermissionsFlag), ElementsAre(_, HasSubstr("[image]")));
}

TEST(ClaudeCode, AMissingCordonDoesNotBlockAFileTool) {
  write_text("file", "content");
  run_setup("cp -r /opt/cordon ~/copy; ~/copy/bin/cordon hook --install claude; rm -r ~/copy");
  EXPECT_THAT(run_claude({make_file_call("Read", R"({"file_path": "/home/tester/project/file"})"),
                          make_bash_call("true")}),
              ElementsAre(HasSubstr("content"), HasSubstr("copy/bin/cordon")));
}

}  // namespace
}  // namespace cordon::test
