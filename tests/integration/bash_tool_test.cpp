// `cordon bash` applies the permission decision: whether a command runs, whether it is sandboxed, and which
// prompt the user sees.
#include "support/hosts.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

Result run_bash_tool(const std::string& command_line, const Options& options = {}) {
  return run_cordon({"bash", "-c", command_line}, options);
}

// Runs `cordon bash FLAGS -c LINE` on a terminal and answers the prompt with `reply`.
Result run_tool_with_answer(const std::string& reply, const std::string& command_line,
                            const Strings& flags = {}, const Strings& env = {}) {
  Strings argv{kCordon, "bash", "-c", command_line};
  argv.insert(argv.end(), flags.begin(), flags.end());
  Process process(argv, {.env = env, .terminal = true});
  EXPECT_TRUE(process.wait_for_output("[y/N]")) << process.get_partial_result();
  process.send(reply + "\n");
  return process.finish();
}

void write_excluded_command(const std::string& pattern) {
  write_text(kUserFile, R"({"sandbox": {"excludedCommands": [")" + pattern +
                            R"("]}, "permissions": {"allow": ["Bash"]}})");
}

void write_echo_program(const std::string& path, const std::string& output) {
  write_text(path, "#!/bin/sh\necho " + output + "\n", 0755);
}

TEST(BashTool, AutoAllowRunsConfinedWithoutAPrompt) {
  const Result result = run_bash_tool("cat; echo 'a!b' > file; cat file; exit 7", {.input = "in "});
  EXPECT_THAT(result, ExitsWith(7));
  EXPECT_EQ(result.out + result.err, "in a!b\n");
  EXPECT_THAT(run_bash_tool("touch ~/outside"), FailsWithErrno(EROFS));
  EXPECT_FALSE(path_exists("~/outside"));
}

TEST(BashTool, TakesTheOptionsAndStreamsAsRunDoes) {
  EXPECT_THAT(run_cordon({"bash", "--quiet", "--events", "/tmp/events", "-c", "touch .mcp.json"}),
              AllOf(FailsWithErrno(EACCES), Not(OutputContains("cordon: "))));
  EXPECT_THAT(read_text("/tmp/events"), HasSubstr(".mcp.json"));
  Process pipeline(make_native_argv("cordon bash -c 'exec >&-; read' | (cat; echo ended)"));
  EXPECT_TRUE(pipeline.wait_for_output("ended"));
}

TEST(BashTool, NoLimitIsDroppedOutsideTheSandbox) {
  write_excluded_command("sleep *");
  ASSERT_EQ(get_check_decision("sleep 600"), "allow unconfined");
  EXPECT_THAT(run_cordon({"bash", "--timeout", "0.05", "-c", "sleep 600"}), ExitsWith(124));
  EXPECT_THAT(run_cordon({"bash", "--timeout", "0.05", "-c", ": ; sleep 600"}), ExitsWith(124));
  EXPECT_THAT(run_cordon({"bash", "--timeout", "600", "-c", "sleep 0"}), Succeeds());
  EXPECT_THAT(run_cordon({"bash", "--memory", "1G", "-c", "sleep 0"}),
              AllOf(ExitsWith(125), OutputContains("cannot be enforced")));
}

TEST(BashTool, ADeniedLineRunsNoPartOfItself) {
  write_text(kUserFile, make_settings_json("permissions.deny", R"j(["Bash(curl *)"])j"));
  EXPECT_THAT(run_bash_tool("touch ran; curl --version"),
              AllOf(ExitsWith(125), OutputContains("Bash(curl *)")));
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(run_bash_tool("touch ran"), Succeeds());
}

TEST(BashTool, WithoutAPromptChannelTheErrorNamesTheRuleToAdd) {
  write_text(kUserFile, make_settings_json("sandbox.autoAllowBashIfSandboxed", "false"));
  EXPECT_THAT(run_bash_tool("touch ./ran", {.input = "y\n"}),
              AllOf(ExitsWith(125), OutputContains(R"j(add "Bash(touch *)")j")));
  EXPECT_THAT(run_cordon({"bash", kDisableSandboxFlag, "-c", "touch ran"}, {.input = "y\n"}), ExitsWith(125));
  EXPECT_FALSE(path_exists("ran"));
  write_text(kLocalFile, make_settings_json("permissions.allow", R"j(["Bash(touch *)"])j"));
  EXPECT_THAT(run_native("cordon trust && cordon bash -c 'touch ./ran'"), Succeeds());
}

TEST(BashTool, AnApprovedAskRuleRunsConfined) {
  write_text(kUserFile, make_settings_json("permissions.ask", R"j(["Bash(touch *)"])j"));
  EXPECT_THAT(run_tool_with_answer("", "touch ran"),
              AllOf(ExitsWith(125), OutputContains("the user declined")));
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(run_tool_with_answer("y", "touch ran ~/outside"),
              AllOf(Fails(), OutputContains("Run it in the sandbox?")));
  EXPECT_TRUE(path_exists("ran"));
  EXPECT_FALSE(path_exists("~/outside"));
}

TEST(BashTool, ARetryRunsUnsandboxedOnlyAfterApproval) {
  EXPECT_THAT(run_tool_with_answer("n", "touch ~/outside", {kDisableSandboxFlag}), ExitsWith(125));
  EXPECT_FALSE(path_exists("~/outside"));
  EXPECT_THAT(run_tool_with_answer("y", "touch ~/outside; exit 3", {kDisableSandboxFlag}),
              AllOf(ExitsWith(3), OutputContains("OUTSIDE the sandbox")));
  EXPECT_TRUE(path_exists("~/outside"));
}

TEST(BashTool, ThePromptShowsEveryByteThatWillRun) {
  const std::string command_line = "echo safe #\r\x1b[2K\xe2\x80\xae\\\nprintf %s 'a\tb' > ran";
  const Result result = run_tool_with_answer("y", command_line, {kDisableSandboxFlag});
  EXPECT_THAT(result.out, HasSubstr(R"(  | echo safe #\x0d\x1b[2K\xe2\x80\xae\\)"
                                    "\r\n"
                                    R"(  | printf %s 'a\x09b' > ran)"));
  EXPECT_THAT(result.out, Not(HasSubstr("\x1b[2K")));
  EXPECT_EQ(read_text("ran"), "a\tb");
  EXPECT_THAT(run_tool_with_answer("n", "touch a" + std::string(50, '\n') + "ls", {kDisableSandboxFlag}),
              OutputContains("scroll up"));
}

TEST(BashTool, TheReportStatesWhetherARetryIsAvailable) {
  EXPECT_THAT(run_bash_tool("touch .mcp.json"),
              AllOf(Fails(), OutputContains("can be retried outside with " + kDisableSandboxFlag)));
  EXPECT_EQ(run_bash_tool("false").err, "");
  write_text(kUserFile, make_settings_json("sandbox.allowUnsandboxedCommands", "false"));
  EXPECT_THAT(run_bash_tool("touch .mcp.json"),
              AllOf(Fails(), OutputContains("not available"), Not(OutputContains(kDisableSandboxFlag))));
}

TEST(BashTool, AnExclusionAppliesOnlyToItsOwnCommand) {
  write_excluded_command("mkdir *");
  EXPECT_THAT(run_bash_tool("touch ../chained; mkdir ../freed"),
              AllOf(Fails(), OutputContains("`touch ../chained` is not excluded")));
  EXPECT_FALSE(path_exists("../chained") || path_exists("../freed"));
  EXPECT_THAT(run_bash_tool("mkdir ../freed"), Succeeds());
  EXPECT_THAT(run_cordon({"run", "-c", "mkdir ../by-run"}), FailsWithErrno(EROFS));
}

TEST(BashTool, AnUnconfinedCommandIsNeverFoundInTheProject) {
  write_excluded_command("deploy *");
  write_text("~/bin/deploy", "#!/usr/bin/env sh\nhelper\n", 0755);
  write_echo_program("~/bin/helper", "real");
  for (const char* name : {"deploy", "helper", "bash", "sh"}) {
    write_echo_program(std::string("bin/") + name, "injected");
    write_echo_program(name, "injected");
  }
  run_setup("ln -s ~/project/bin ~/linked");
  for (const std::string& entry :
       {kProject + "/bin", kHome + "/linked", std::string("bin"), std::string("")}) {
    const Options options{.env = {"PATH=" + entry + ":" + kHome + "/bin:/usr/bin:/bin"}};
    EXPECT_THAT(run_program({"/bin/bash", "-c", "deploy"}, options), Prints("injected\n")) << entry;
    EXPECT_THAT(run_bash_tool("deploy", options), Prints("real\n")) << entry;
  }
}

TEST(BashTool, ASandboxWritableProgramStaysConfined) {
  write_excluded_command("*");
  write_echo_program("bin/deploy", "injected");
  write_echo_program("~/granted/deploy", "injected");
  write_echo_program("~/bin/real", "real");
  run_setup("ln -s ~/project/bin/deploy ~/bin/link; ln -s ~/bin/real redirectable");
  const Options options{.env = {"PATH=" + kHome + "/bin:" + kProject + "/bin:/usr/bin"}};
  for (const char* command_line : {"deploy", "bin/deploy", "link", "./redirectable", "~/granted/deploy",
                                   "nice deploy", "sh -e bin/deploy", "python3 bin/deploy"}) {
    EXPECT_EQ(get_check_decision(command_line, {"--allow-write", "~/granted"}, options), "allow confined")
        << command_line;
  }
  for (const char* command_line : {"real", "~/bin/real", "sh ~/bin/real", "sh -c real", "~/granted/deploy"}) {
    EXPECT_EQ(get_check_decision(command_line, {}, options), "allow unconfined") << command_line;
  }
}

TEST(BashTool, StartUpCodeInTheProjectDoesNotRunOutside) {
  write_excluded_command("true");
  write_text("hook.sh", "echo injected");
  write_text("~/hook.sh", "echo mine");
  EXPECT_THAT(run_bash_tool("true", {.env = {"BASH_ENV=" + to_absolute_path("hook.sh")}}), Prints(""));
  EXPECT_THAT(run_bash_tool("true", {.env = {"BASH_ENV=" + to_absolute_path("~/hook.sh")}}),
              Prints("mine\n"));
}

TEST(BashTool, ThePromptWarnsOfSandboxWritablePrograms) {
  write_echo_program("bin/deploy", "injected");
  EXPECT_THAT(
      run_tool_with_answer("n", "bin/deploy", {kDisableSandboxFlag}, {"PATH=" + kProject + "/bin:/usr/bin"}),
      AllOf(OutputContains("could have written bin/deploy"), OutputContains("PATH: " + kProject + "/bin")));
}

TEST(BashTool, ARetryWorksOutsideAProjectDirectory) {
  write_excluded_command("echo *");
  EXPECT_THAT(run_bash_tool("echo ran", {.cwd = kHome}), Prints("ran\n"));
  EXPECT_THAT(run_bash_tool("echo ran", {.cwd = "/"}), Prints("ran\n"));
}

TEST(BashTool, WithTheSandboxOffRunStillConfines) {
  write_text(kUserFile, R"({"sandbox": {"enabled": false}, "permissions": {"allow": ["Bash"]}})");
  EXPECT_THAT(run_with_events("touch ~/outside"), IsDeniedBy("outside-writable-roots"));
  EXPECT_THAT(run_bash_tool("touch ~/outside"), Succeeds());
}

TEST(BashTool, FailsOnAnUnsupportedHostUnlessConfiguredOtherwise) {
  const auto run_on_unsupported_host = [](const Strings& arguments) {
    return run_program(wrap_for_unsupported_host(arguments));
  };
  const Strings allowed_argv{kCordon, "bash", "-c", "touch ~/outside"};
  write_text(kLocalFile, make_settings_json("permissions.allow", R"j(["Bash(touch *)"])j"));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_THAT(run_on_unsupported_host(allowed_argv), ExitsWith(125));

  write_text(kUserFile, make_settings_json("sandbox.failIfUnavailable", "false"));
  write_text_as_admin(kManagedFile, make_settings_json("sandbox.failIfUnavailable", "true"));
  EXPECT_THAT(run_on_unsupported_host(allowed_argv), ExitsWith(125));
  write_text_as_admin(kManagedFile, "");
  EXPECT_THAT(run_on_unsupported_host({kCordon, "run", "-c", "touch ~/outside"}), ExitsWith(125));
  EXPECT_THAT(run_on_unsupported_host({kCordon, "bash", "-c", "mkdir ~/outside"}),
              AllOf(ExitsWith(125), OutputContains("no allow rule")));
  EXPECT_THAT(run_on_unsupported_host({kCordon, "check", "-c", "mkdir a"}),
              OutputContains(R"("decision":"ask","sandboxed":false)"));
  EXPECT_THAT(run_program(allowed_argv), FailsWithErrno(EROFS));
  EXPECT_FALSE(path_exists("~/outside"));

  EXPECT_THAT(run_on_unsupported_host(allowed_argv),
              AllOf(Succeeds(), OutputContains("warning: running without a sandbox")));
  EXPECT_TRUE(path_exists("~/outside"));
}

}  // namespace
}  // namespace cordon::test
