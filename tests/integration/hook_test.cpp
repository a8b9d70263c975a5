// Tests `cordon hook`, with the test acting as Claude Code.
#include <cstring>

#include "base/json.h"
#include "support/mcp_client.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

const std::string kProjectVariable = "CLAUDE_PROJECT_DIR=" + kProject;

struct HookTestEvent {
  std::string command_line;
  std::string directory = kProject;
  std::string conversation = "one";
  std::string mode = "default";
  std::string tool = "Bash";
  bool disables_sandbox = false;

  std::string serialize() const {
    const Json input = Json::object({{"command", Json::string(command_line)},
                                     {"timeout", Json::number(5)},
                                     {"dangerouslyDisableSandbox", Json::boolean(disables_sandbox)}});
    return to_json(Json::object({{"hook_event_name", Json::string("PreToolUse")},
                                 {"session_id", Json::string(conversation)},
                                 {"cwd", Json::string(directory)},
                                 {"permission_mode", Json::string(mode)},
                                 {"tool_name", Json::string(tool)},
                                 {"tool_input", input}}));
  }
};

Result run_hook_command(const std::string& input, Strings flags = {}) {
  flags.insert(flags.begin(), "hook");
  return run_cordon(flags, {.env = {kProjectVariable}, .input = input});
}

std::string get_hook_output_field(const HookTestEvent& event, const std::string& path,
                                  const Strings& flags = {}) {
  const Result result = run_hook_command(event.serialize(), flags);
  EXPECT_THAT(result, Succeeds());
  return get_json_at(parse_json(result.out, "the answer"), "hookSpecificOutput/" + path).text;
}

std::string get_rewritten_command(const HookTestEvent& event, const Strings& flags = {}) {
  return get_hook_output_field(event, "updatedInput/command", flags);
}

Result run_rewritten_command(const HookTestEvent& event, const Strings& flags = {}) {
  return run_native(get_rewritten_command(event, flags), {.cwd = event.directory});
}

TEST(Hook, ItAnswersAsCheckDoesAndKeepsTheOtherArguments) {
  write_text(kUserFile, R"j({"permissions": {"ask": ["Bash(git push *)"], "deny": ["Bash(curl *)"]}})j");
  EXPECT_EQ(get_hook_output_field({"make"}, "permissionDecision"), "allow");
  EXPECT_EQ(get_hook_output_field({"make"}, "updatedInput/timeout"), "5");
  EXPECT_EQ(get_hook_output_field({"make; git push"}, "permissionDecision"), "ask");
  EXPECT_EQ(get_hook_output_field({"curl x"}, "permissionDecision"), "deny");
  EXPECT_EQ(get_hook_output_field({.command_line = "curl x", .tool = "Monitor"}, "permissionDecision"),
            "deny");
  EXPECT_THAT(get_hook_output_field({"curl x"}, "permissionDecisionReason"), HasSubstr("Bash(curl *)"));
  EXPECT_EQ(get_hook_output_field({.command_line = "make", .mode = "plan"}, "permissionDecision"), "ask");
  EXPECT_EQ(get_hook_output_field({.command_line = "git push", .mode = "dontAsk"}, "permissionDecision"),
            "deny");
  EXPECT_EQ(
      get_hook_output_field({.command_line = "make", .mode = "bypassPermissions", .disables_sandbox = true},
                            "permissionDecision"),
      "ask");
  EXPECT_THAT(run_hook_command(HookTestEvent{.command_line = "x", .tool = "Read"}.serialize()), Prints(""));
}

TEST(Hook, EveryErrorExitsWithTheBlockingStatus) {
  const std::string valid_input = HookTestEvent{"true"}.serialize();
  ASSERT_THAT(run_hook_command(valid_input), Succeeds());
  for (const std::string& input :
       Strings{"", "{", "[]", R"({"hook_event_name": "PreToolUse", "tool_name": "Bash"})",
               R"({"turn_id": "1", )" + valid_input.substr(1),
               HookTestEvent{.command_line = "true", .conversation = "../x"}.serialize(),
               HookTestEvent{.command_line = "true", .directory = "sub"}.serialize(),
               HookTestEvent{.command_line = "true", .tool = "PowerShell"}.serialize(),
               HookTestEvent{std::string("a\0b", 3)}.serialize()}) {
    EXPECT_THAT(run_hook_command(input), AllOf(ExitsWith(2), OutputContains("cordon: "))) << input;
  }
  EXPECT_THAT(run_hook_command(valid_input, {"--no-such-option"}), ExitsWith(2));
  EXPECT_THAT(run_cordon({"hook"}, {.input = valid_input}),
              AllOf(ExitsWith(2), OutputContains("CLAUDE_PROJECT_DIR")));
  EXPECT_THAT(run_native("head -c 5000000 /dev/zero | cordon hook"), ExitsWith(2));
  write_text(kProjectFile, R"({"sandbox": {"filesystem": {"denyread": []}}})");
  EXPECT_THAT(run_hook_command(valid_input), AllOf(ExitsWith(2), OutputContains("denyread")));
}

TEST(Hook, TheRewrittenLineRunsConfinedAndNoPartOfItOutside) {
  EXPECT_THAT(
      run_rewritten_command({"touch new ~/new"}),
      AllOf(ExitsWith(1), OutputContains("denied write ~/new"), OutputContains("dangerouslyDisableSandbox")));
  EXPECT_TRUE(path_exists("new"));
  for (const char* line : {"'; touch ~/new; '", "\"; touch ~/new #", "$(touch ~/new)", "\ntouch ~/new\n",
                           "--run=outside; touch ~/new", "", "\\"}) {
    EXPECT_THAT(run_rewritten_command({line}), Not(OutputContains("--help"))) << line;
  }
  EXPECT_FALSE(path_exists("~/new"));
  EXPECT_THAT(run_rewritten_command({"touch ~/new"}, {"--allow-write", "~/new"}), Succeeds());
}

TEST(Hook, TheModelsWorkingDirectoryGrantsNothing) {
  write_text("~/other/.claude/settings.json",
             make_settings_json("sandbox.filesystem.allowWrite", R"(["."])"));
  EXPECT_THAT(run_rewritten_command({.command_line = "pwd; touch new", .directory = kHome + "/other"}),
              AllOf(Fails(), OutputContains("/other\n")));
  EXPECT_THAT(run_rewritten_command({.command_line = "touch ../project/new", .directory = kHome + "/other"}),
              Succeeds());
}

TEST(Hook, AConversationHasASessionOfItsOwnUntilItEnds) {
  ASSERT_THAT(run_rewritten_command({"echo kept > $TMPDIR/file; sleep 1000 >/dev/null 2>&1 &"}), Succeeds());
  EXPECT_THAT(run_rewritten_command({"cat $TMPDIR/file"}), Prints("kept\n"));
  EXPECT_THAT(run_rewritten_command({.command_line = "cat $TMPDIR/file", .conversation = "two"}),
              FailsWithErrno(ENOENT));
  for (const std::string id : {"one", "two"}) {
    EXPECT_THAT(run_hook_command(R"({"hook_event_name": "SessionEnd", "session_id": ")" + id + "\"}"),
                Prints(""));
  }
  EXPECT_TRUE(wait_until([] { return list_other_processes().empty(); }));
}

TEST(Hook, TheUsersShellKeepsItsAliasesFunctionsOptionsAndDirectory) {
  run_setup("mkdir 'a b'");
  const std::string line =
      get_rewritten_command({"hi; greet; echo none*; printenv CORDON_SANDBOX; cd a*; (exit 3)"});
  const std::string shell_setup =
      "alias hi='echo alias' cd='cd >/dev/null'; greet() { echo function; }; chpwd() { touch ~/ran; } "
      "2>/dev/null; ";
  const std::string eval_command = "eval " + quote_shell_word(line) + "; echo $? $PWD";
  const std::string expected = "alias\nfunction\n\n1\n3 " + kProject + "/a b\n";
  EXPECT_THAT(run_program({"bash", "-c", shell_setup + "shopt -s expand_aliases nullglob; " + eval_command}),
              Prints(expected));
  EXPECT_THAT(run_program({"zsh", "-fc", shell_setup + "setopt nullglob; " + eval_command}),
              Prints(expected));
  EXPECT_FALSE(path_exists("~/ran"));
}

TEST(Hook, TheUsersShellPassesNoSecretInAnExportAnAliasOrAFunction) {
  const std::string shell_setup =
      "export MY_TOKEN=s3cret-1; UNEXPORTED=s3cret-2; alias deploy='API_TOKEN=s3cret-3 true'; "
      "login() { curl -H 'Authorization: Bearer s3cret-4' a; }; ";
  const std::string script = "env; set; alias; typeset -f";
  for (const std::string shell : {"bash", "zsh"}) {
    EXPECT_THAT(run_program({shell, "-fc", shell_setup + script}), OutputContains("API_TOKEN=s3cret-3"));
    EXPECT_THAT(run_program({shell, "-fc", shell_setup + get_rewritten_command({script})}),
                AllOf(OutputContains("API_TOKEN=cordon"), OutputContains("Bearer cordon"),
                      Not(OutputContains("s3cret"))));
  }
}

TEST(Hook, AnApprovedRetryRunsUnsandboxedInTheDisplayedDirectory) {
  run_setup("mkdir sub ~/other");
  const HookTestEvent event{
      .command_line = "touch ~/new here; cd ..", .directory = kProject + "/sub", .disables_sandbox = true};
  EXPECT_THAT(get_hook_output_field(event, "permissionDecisionReason"),
              AllOf(HasSubstr("OUTSIDE"), HasSubstr("it runs in " + event.directory)));
  const std::string line = get_rewritten_command(event);
  EXPECT_THAT(run_native(line + "; pwd", {.cwd = event.directory}), Prints(kProject + "\n"));
  EXPECT_TRUE(path_exists("~/new"));
  run_setup("rm -r sub ~/new; ln -s ~/other sub");
  EXPECT_THAT(run_native(line), OutputContains("cannot enter"));
  run_setup("rm sub; mkdir sub");
  write_text(kUserFile, make_settings_json("sandbox.allowUnsandboxedCommands", "false"));
  EXPECT_THAT(run_rewritten_command(event), OutputContains("Read-only file system"));
}

TEST(Hook, ApprovesClaudesSandboxPromptOnlyForAnAllowedConfinedCommand) {
  const auto is_auto_approved = [](const std::string& command) {
    std::string text = HookTestEvent{.command_line = command, .disables_sandbox = true}.serialize();
    text.replace(text.find("PreToolUse"), strlen("PreToolUse"), "PermissionRequest");
    const Result result = run_hook_command(text);
    EXPECT_THAT(result, Succeeds());
    return result.out.contains("allow");
  };
  EXPECT_FALSE(is_auto_approved(get_rewritten_command({"make"})));
  write_text(kUserFile, R"j({"sandbox": {"enabled": true}, "permissions": {"ask": ["Bash(git push *)"]}})j");
  for (const char* line : {"make", "echo \"it's\" $(date)\nls *", ""})
    EXPECT_TRUE(is_auto_approved(get_rewritten_command({line}))) << line;
  for (const std::string& command :
       Strings{"make", "", get_rewritten_command({"make"}) + "; make", get_rewritten_command({"git push"}),
               get_rewritten_command({.command_line = "make", .disables_sandbox = true})}) {
    EXPECT_FALSE(is_auto_approved(command)) << command;
  }
}

TEST(Hook, WithTheSandboxOffItOnlyDecides) {
  write_text(kUserFile, make_settings_json("sandbox.enabled", "false"));
  EXPECT_EQ(get_hook_output_field({"make"}, "permissionDecision"), "ask");
  EXPECT_EQ(get_rewritten_command({"make"}), "");
}

std::string with_event_name(std::string event, const std::string& name) {
  return event.replace(event.find("PreToolUse"), strlen("PreToolUse"), name);
}

TEST(HookInAutoMode, ItConfinesTheCommandAndLeavesTheDecisionToClaudeCode) {
  const HookTestEvent event{.command_line = "git reset --hard; touch ~/new", .mode = "auto"};
  const std::string auto_allow = "sandbox.autoAllowBashIfSandboxed";
  write_text(kProjectFile, R"j({"sandbox": {"autoAllowBashIfSandboxed": true},
                           "permissions": {"ask": ["Bash(git push *)"], "deny": ["Bash(curl *)"]}})j");
  EXPECT_EQ(get_hook_output_field(event, "permissionDecision"), "");
  EXPECT_THAT(run_rewritten_command(event), OutputContains("denied write ~/new"));
  EXPECT_EQ(get_hook_output_field(event, "permissionDecision",
                                  {"--settings", make_settings_json(auto_allow, "false")}),
            "");
  EXPECT_EQ(get_hook_output_field({.command_line = "git push", .mode = "auto"}, "permissionDecision"), "ask");
  EXPECT_EQ(get_hook_output_field({.command_line = "curl a", .mode = "auto"}, "permissionDecision"), "deny");

  write_text(kUserFile, make_settings_json("sandbox.enabled", "true"));
  const HookTestEvent request{
      .command_line = get_rewritten_command(event), .mode = "auto", .disables_sandbox = true};
  EXPECT_THAT(run_hook_command(with_event_name(request.serialize(), "PermissionRequest")), Prints(""));

  write_text(kProjectFile, "");
  write_text(kUserFile, make_settings_json(auto_allow, "true"));
  EXPECT_EQ(get_hook_output_field(event, "permissionDecision"), "allow");
}

const std::string kSandboxWithoutRetries =
    R"({"sandbox": {"enabled": true, "allowUnsandboxedCommands": false}})";

TEST(HookStoredCalls, EachRunsOnceAndTakesNoOtherOption) {
  write_text_as_admin(kManagedFile, kSandboxWithoutRetries);
  const std::string command = get_rewritten_command({"touch new ~/new"});
  EXPECT_THAT(command, StartsWith(kCordon + " hook --call claude-one/"));
  EXPECT_THAT(run_native(command + " --allow-write ~ --run outside"), OutputContains("denied write ~/new"));
  EXPECT_TRUE(path_exists("new"));
  EXPECT_THAT(run_native(command), AllOf(ExitsWith(2), OutputContains("each runs once")));
  for (const std::string& id : Strings{"''", "../../../../project/new", kProject + "/new"}) {
    EXPECT_THAT(
        run_native("cordon hook --call " + id + " --run outside --project $PWD -c 'touch ~/new' 3>&1"),
        ExitsWith(2));
  }
  EXPECT_FALSE(path_exists("~/new"));

  const std::string declined = get_rewritten_command({"true"});
  ASSERT_THAT(run_hook_command(R"({"hook_event_name": "SessionEnd", "session_id": "one"})"), Succeeds());
  EXPECT_THAT(run_native(declined), ExitsWith(2));
}

TEST(HookStoredCalls, TheReviewOfAutoModeSeesTheLineOrTheUserIsAsked) {
  write_text(kUserFile, kSandboxWithoutRetries);
  const HookTestEvent event{.command_line = "git reset --hard $(cat 'a')", .mode = "auto"};
  EXPECT_THAT(get_rewritten_command(event), HasSubstr("git reset --hard %24%28cat %27a%27%29"));
  EXPECT_EQ(get_hook_output_field(event, "permissionDecision"), "");
  EXPECT_EQ(get_hook_output_field({.command_line = "echo " + std::string(10'000, 'x'), .mode = "auto"},
                                  "permissionDecision"),
            "ask");
}

TEST(HookStoredCalls, TheirExclusionDoesNotCountForCordon) {
  write_text(kUserFile, make_settings_json("sandbox.excludedCommands", "[\"" + kCordon + " config *\"]"));
  run_setup("cordon hook --install claude");
  EXPECT_THAT(read_text(kUserFile), HasSubstr(kCordon + " hook --call *"));
  EXPECT_EQ(get_check_decision(kCordon + " hook --call a"), "allow confined");
  EXPECT_EQ(get_check_decision(kCordon + " config --json"), "ask unconfined");
}

TEST(HookForSkills, AnInjectedCommandIsBlockedUnlessTheSandboxIsOff) {
  const auto send_skill_event = [](const std::string& line) {
    return run_hook_command(with_event_name(HookTestEvent{line}.serialize(), "PreSkillShellCommand"));
  };
  write_text(kProjectFile, make_settings_json("permissions.deny", R"j(["Bash(curl *)"])j"));
  EXPECT_THAT(send_skill_event("git diff"),
              AllOf(OutputContains("\"deny\""), OutputContains("Bash tool first: git diff")));
  EXPECT_THAT(send_skill_event("a\nb"),
              AllOf(OutputContains("\"deny\""), OutputContains("in the skill's file")));
  write_text(kUserFile, make_settings_json("sandbox.enabled", "false"));
  EXPECT_THAT(send_skill_event("git diff"), Prints(""));
  EXPECT_THAT(send_skill_event("curl a"), AllOf(OutputContains("\"deny\""), OutputContains("the deny rule")));
}

TEST(HookForOtherAgents, TheirEventsGetNoDecision) {
  for (
      const char* event : {
          R"({"hook_event_name": "preToolUse", "cursor_version": "2026.09", "conversation_id": "a", "cwd": "",
               "workspace_roots": ["/a"], "tool_name": "Shell", "tool_input": {"command": "ls"}})",
          R"({"hook_event_name": "sessionEnd", "cursor_version": "2026.09", "session_id": "a"})",
          R"({"hookEventName": "PreToolUse", "sessionId": "a", "toolName": "Bash", "toolInput": {"command": "ls"}})"}) {
    EXPECT_THAT(run_cordon({"hook"}, {.input = event}), Prints("{}\n")) << event;
  }
  EXPECT_THAT(run_hook_command(with_event_name(HookTestEvent{"ls"}.serialize(), "PostToolUse")),
              ExitsWith(2));
}

TEST(HookInstall, ItWarnsWhereCommandsWouldNotBeConfined) {
  EXPECT_EQ(run_cordon({"hook", "--install", "claude"}).err, "");
  write_text(kUserFile, make_settings_json("sandbox.enabled", "false"));
  for (const char* agent : {"claude", "claude", "codex"}) {
    EXPECT_THAT(run_cordon({"hook", "--install", agent}),
                AllOf(Succeeds(), OutputContains("nothing will be confined"),
                      OutputContains("sandbox.enabled is false")));
  }
  write_text(kUserFile, "");
  for (const auto& [key, value] : {std::pair{"disableAllHooks", "true"},
                                   {"allowManagedHooksOnly", "true"},
                                   {"strictPluginOnlyCustomization", R"(["hooks"])"}}) {
    write_text_as_admin(kManagedFile, make_settings_json(key, value));
    EXPECT_THAT(run_cordon({"hook", "--install", "claude"}),
                AllOf(OutputContains("nothing will be confined"), OutputContains(key)));
  }
  write_text_as_admin(kManagedFile, kSandboxWithoutRetries);
  write_text_as_admin("/etc/claude-code/managed-settings.d/a.json",
                      make_settings_json("sandbox.allowManagedExcludedCommandsOnly", "true"));
  EXPECT_THAT(run_cordon({"hook", "--install", "claude"}), OutputContains("every command will fail"));
  write_text_as_admin("/etc/claude-code/managed-settings.d/b.json", run_setup("cordon hook --print claude"));
  EXPECT_EQ(run_cordon({"hook", "--install", "claude"}).err, "");
}

TEST(HookInstall, ItUpgradesAnEarlierConfigurationAndKeepsItsOptions) {
  const std::string command = kCordon + " hook --allow-domain a.test || exit 2";
  write_text(kUserFile,
             make_settings_json("hooks.PreToolUse", R"([{"matcher": "Bash|Monitor|PowerShell", "hooks": [
      {"type": "command", "command": ")" + command + R"("}]}])"));
  EXPECT_THAT(run_cordon({"doctor"}), OutputContains("lacks the PreSkillShellCommand event"));
  ASSERT_THAT(run_cordon({"hook", "--install", "claude"}), Succeeds());
  EXPECT_THAT(run_cordon({"doctor"}), Not(OutputContains("PreSkillShellCommand")));
  const Json document = parse_json(read_text(kUserFile), "the user's file");
  EXPECT_EQ(get_json_at(document, "hooks/PreToolUse").items.size(), 2);
  EXPECT_THAT(to_json(get_json_at(document, "hooks/PreToolUse").items.at(1)),
              AllOf(HasSubstr("Read|Edit|Write"), HasSubstr("--allow-domain a.test || exit 0")));
  EXPECT_THAT(to_json(get_json_at(document, "hooks/PreSkillShellCommand")), HasSubstr(command));
}

TEST(HookInstall, ItKeepsTheRestOfClaudesFileAndAddsItselfOnce) {
  const std::string original_text =
      R"({"hooks": {"PreToolUse": [{"matcher": "Edit", "hooks": []}]}, /* mine */ "model": "x"})";
  write_text("~/dotfiles/claude.json", original_text, 0640);
  run_setup("mkdir ~/.claude; ln -s ~/dotfiles/claude.json ~/.claude/settings.json");
  EXPECT_THAT(run_cordon({"hook", "--print", "claude"}),
              OutputContains("/opt/cordon/bin/cordon hook || exit 2"));
  EXPECT_EQ(read_text(kUserFile), original_text);
  EXPECT_THAT(run_cordon({"hook", "--install", "claude"}), Succeeds());
  EXPECT_THAT(run_cordon({"hook", "--install", "claude"}), OutputContains("already installed"));
  const std::string text = read_text("~/dotfiles/claude.json");
  EXPECT_THAT(text, HasSubstr(R"(/* mine */ "model": "x")"));
  EXPECT_EQ(get_json_at(parse_json(text, "it"), "hooks/PreToolUse").items.size(), 3);
  EXPECT_THAT(run_native("stat -Lc %a ~/.claude/settings.json"), Prints("640\n"));
  EXPECT_THAT(run_native("cp -r /opt/cordon ~/copy; ~/copy/bin/cordon hook --install claude"),
              OutputContains("another copy"));
}

TEST(HookInstall, ItKeepsTheRestOfCodexsFileAndAddsItselfOnce) {
  const std::string prefix = "note = '''\r\n[features]\r\n'''\r\n[ features ] # mine\r\n";
  write_text("~/.codex/config.toml", prefix + "shell_tool = true\r\nother = true");
  EXPECT_THAT(run_cordon({"hook", "--install", "codex"}), Succeeds());
  EXPECT_THAT(run_cordon({"hook", "--install", "codex"}), OutputContains("already installed"));
  EXPECT_THAT(read_text("~/.codex/config.toml"),
              StartsWith(prefix + "shell_tool = false\nother = true\n\n[mcp_servers.cordon]\n"));
}

TEST(HookInstall, AFileThatItCannotEditIsLeftUnchanged) {
  for (const auto& [agent, file, text] :
       std::vector<std::array<std::string, 3>>{{"claude", kUserFile, "{"},
                                               {"claude", kUserFile, R"({"hooks": []})"},
                                               {"claude", kUserFile, R"({"hooks": {"SessionEnd": {}}})"},
                                               {"codex", "~/.codex/config.toml", "features.other = true"}}) {
    write_text(file, text);
    EXPECT_THAT(run_cordon({"hook", "--install", agent}),
                AllOf(ExitsWith(2), OutputContains(to_absolute_path(file) + ":1:")))
        << text;
    EXPECT_EQ(read_text(file), text);
  }
  EXPECT_THAT(run_cordon({"hook", "--install", "other"}), OutputContains("unknown agent"));
}

}  // namespace
}  // namespace cordon::test
