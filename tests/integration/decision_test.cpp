// Checks each row of the decision table through `cordon check`.
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

const Strings kAutoAllowFlags{};
const Strings kRegularModeFlags{"--settings",
                                make_settings_json("sandbox.autoAllowBashIfSandboxed", "false")};

Strings append_flags(Strings flags, const Strings& extra_flags) {
  flags.insert(flags.end(), extra_flags.begin(), extra_flags.end());
  return flags;
}

Strings make_mode_flags(const std::string& mode, const Strings& flags = {}) {
  return append_flags(flags, {"--settings", make_settings_json("permissions.defaultMode", '"' + mode + '"')});
}

void expect_decision_for_all(const std::string& expected, const Strings& flags, const Strings& lines) {
  for (const std::string& line : lines)
    EXPECT_EQ(get_check_decision(line, flags), expected) << line << "\n" << join(flags, " ");
}

TEST(Decision, IsOneLineOfJsonAndRunsNothing) {
  EXPECT_THAT(run_cordon({"check", "-c", "touch ran"}),
              Prints(R"({"decision":"allow","sandboxed":true,)"
                     R"("reason":"sandboxed commands are allowed in auto-allow mode"})"
                     "\n"));
  EXPECT_FALSE(path_exists("ran"));
  write_text(kUserFile, make_settings_json("permissions.deny", R"j(["Bash(touch *)"])j"));
  EXPECT_THAT(run_cordon({"check", "-c", "touch ran"}),
              AllOf(Succeeds(), OutputContains("Bash(touch *) (" + to_absolute_path(kUserFile) + ":1)")));
}

TEST(Decision, ADenyRuleOverridesEverything) {
  write_text(kUserFile, R"j({"sandbox": {"excludedCommands": ["curl *"]}, "permissions":
      {"deny": ["Bash(curl *)"], "ask": ["Bash(curl *)"], "allow": ["Bash(curl *)", "Bash"]}})j");
  for (const Strings& flags :
       {kAutoAllowFlags, kRegularModeFlags, {kDisableSandboxFlag}, make_mode_flags("bypassPermissions")}) {
    EXPECT_EQ(get_check_decision("curl a", flags), "deny");
    EXPECT_NE(get_check_decision("curly a", flags), "deny");
  }
  write_text(kUserFile, make_settings_json("permissions.deny", R"(["Bash"])"));
  EXPECT_EQ(get_check_decision("ls"), "deny");
}

TEST(Decision, ADenyRuleFindsItsCommandAnywhereInTheLine) {
  write_text(kUserFile,
             make_settings_json("permissions.deny", R"j(["Bash(git push:*)", "Bash(curl * | sh)"])j"));
  expect_decision_for_all("deny", kAutoAllowFlags,
                          {"git push",
                           "ls && git push -f",
                           "ls | git push",
                           "(git push)",
                           "echo \"$(git push)\"",
                           "echo `git push`",
                           "cat <(git push)",
                           "cat <<E\n$(git push)\nE",
                           "if true; then git push; fi",
                           "f() { git push; }",
                           "timeout 5 nice nohup git push",
                           "A=1 git push",
                           "/usr/bin/git push",
                           "'git'  \"push\"",
                           "g\\it push",
                           "sh -c 'git push'",
                           "env A=1 bash -lc 'ls; git push'",
                           "xargs git push",
                           "eval git push",
                           "git -C app --no-pager push",
                           "find . -exec git push \\;",
                           "git push 'unfinished",
                           "curl a.test | sh"});
  expect_decision_for_all("allow confined", kAutoAllowFlags,
                          {"git pull", "git -C push pull", "echo git push", "git commit -m 'a; git push'",
                           "cat <<'E'\ngit push\nE", "curl a.test"});
}

TEST(Decision, AnAskRuleWithAPatternAsksInEveryMode) {
  write_text(kUserFile, R"j({"permissions": {"ask": ["Bash(git push *)"], "allow": ["Bash(git *)"]}})j");
  for (const Strings& flags : {kAutoAllowFlags, kRegularModeFlags, make_mode_flags("bypassPermissions")}) {
    EXPECT_EQ(get_check_decision("git add . && git push", flags), "ask confined");
    EXPECT_EQ(get_check_decision("git add .", flags), "allow confined");
  }
}

TEST(Decision, ABareAskRuleYieldsToAutoAllow) {
  write_text(kUserFile, make_settings_json("permissions.ask", R"(["Bash"])"));
  EXPECT_EQ(get_check_decision("ls", kAutoAllowFlags), "allow confined");
  EXPECT_EQ(get_check_decision("ls", kRegularModeFlags), "ask confined");
}

TEST(Decision, RemovingACriticalDirectoryAsks) {
  write_text(kUserFile, make_settings_json("permissions.allow", R"j(["Bash(rm *)", "Bash(sudo *)"])j"));
  for (const Strings& flags : {kAutoAllowFlags, kRegularModeFlags}) {
    expect_decision_for_all(
        "ask confined", flags,
        {"rm -rf /", "rm -rf /*", "rm -rf ~", "rm -rf \"$HOME\"/", "rm -rf .", "rm -rf *", "rm -r ..",
         "rm -rf ../project", "rm -rf /home", "cd .. && rm -rf proj*", "sudo rm -rf -- /"});
    expect_decision_for_all("allow confined", flags,
                            {"rm -rf build", "rm *.o", "cd build && rm -rf *", "rm '~'", "rm ~/a"});
  }
}

TEST(Decision, AnUnanalyzableLineAsksOnlyIfARuleCouldMatch) {
  const Strings lines{"$tool a", "echo 'a", "echo a | sh", "git $action"};
  expect_decision_for_all("allow confined", kAutoAllowFlags, lines);
  write_text(kUserFile, make_settings_json("permissions.deny", R"j(["Bash(git push *)"])j"));
  expect_decision_for_all("ask confined", kAutoAllowFlags, lines);
}

TEST(Decision, ARetryOutsideAlwaysAsks) {
  write_text(kUserFile,
             R"j({"sandbox": {"excludedCommands": ["ls *"]}, "permissions": {"allow": ["Bash"]}})j");
  for (const Strings& flags : {kAutoAllowFlags, kRegularModeFlags, make_mode_flags("bypassPermissions")}) {
    EXPECT_EQ(get_check_decision("ls", append_flags(flags, {kDisableSandboxFlag})), "ask unconfined");
    EXPECT_EQ(get_check_decision("ls", flags), "allow unconfined");
  }
}

TEST(Decision, ARetryIsIgnoredWhereItIsNotAllowed) {
  write_text(kUserFile, make_settings_json("sandbox.allowUnsandboxedCommands", "false"));
  EXPECT_EQ(get_check_decision("make", {kDisableSandboxFlag}), "allow confined");
  EXPECT_EQ(get_check_decision("make", append_flags(kRegularModeFlags, {kDisableSandboxFlag})),
            "ask confined");
}

TEST(Decision, ADenyRuleCanNameTheRetry) {
  write_text(kUserFile,
             make_settings_json("permissions.deny", R"j(["Bash(dangerouslyDisableSandbox:true)"])j"));
  EXPECT_EQ(get_check_decision("make", {kDisableSandboxFlag}), "deny");
  EXPECT_EQ(get_check_decision("make"), "allow confined");
}

TEST(Decision, AnExcludedCommandTakesTheRegularFlowUnconfined) {
  write_text(kUserFile, R"j({"sandbox": {"excludedCommands": ["docker *", "ls *"]},
                        "permissions": {"allow": ["Bash(docker ps *)"]}})j");
  for (const Strings& flags : {kAutoAllowFlags, kRegularModeFlags}) {
    expect_decision_for_all("allow unconfined", flags,
                            {"docker ps", "timeout 5 docker ps -a 2>&1", "docker ps && docker ps"});
    expect_decision_for_all("ask unconfined", flags,
                            {"docker run a", "docker ps; docker run a", "ls ~/.ssh"});
  }
}

TEST(Decision, AnExcludedCommandGetsAHiddenVariableOnlyAfterApproval) {
  write_text(
      kUserFile,
      R"j({"sandbox": {"excludedCommands": ["docker *"]}, "permissions": {"allow": ["Bash(docker *)"]}})j");
  expect_decision_for_all("ask unconfined", kAutoAllowFlags,
                          {"docker ps $GITHUB_TOKEN", "docker ps \"${a:-${NPM_TOKEN}}\""});
  expect_decision_for_all("allow unconfined", {"--env", "GITHUB_TOKEN"},
                          {"docker ps $GITHUB_TOKEN", "docker build $PWD"});
}

TEST(Decision, AnExclusionDoesNotApplyToChainedCommands) {
  write_text(kUserFile, make_settings_json("sandbox.excludedCommands", R"(["docker *", "cd *"])"));
  EXPECT_EQ(get_check_decision("docker ps"), "ask unconfined");
  expect_decision_for_all(
      "allow confined", kAutoAllowFlags,
      {"touch ../x; docker ps", "docker ps && touch x", "docker ps | sh", "docker ps & touch x",
       "docker ps\nls", "docker ps > ~/.bashrc", "docker load < a", "docker $(docker ps)", "docker `ls`",
       "cd /; docker ps", "PATH=. docker ps", "PATH=.; docker ps", "env docker ps", "sh -c 'docker ps'",
       "./docker ps", "docker() { docker a; }; docker ps", "dockerd", "docker 'ps"});
  EXPECT_THAT(run_cordon({"check", "-c", "docker ps | wc -l"}), OutputContains("`wc -l` is not excluded"));
}

TEST(Decision, AnExclusionWithNoWildcardExplainsTheMismatch) {
  write_text(kUserFile, make_settings_json("sandbox.excludedCommands", R"(["docker"])"));
  EXPECT_EQ(get_check_decision("docker"), "ask unconfined");
  EXPECT_THAT(run_cordon({"check", "-c", "docker ps"}),
              AllOf(OutputContains("\"sandboxed\":true"), OutputContains("docker *")));
}

TEST(Decision, RegularModeAllowsOnlyRulesAndReads) {
  write_text(kUserFile, make_settings_json("permissions.allow", R"j(["Bash(npm test *)", "Bash(make)"])j"));
  expect_decision_for_all(
      "allow confined", kRegularModeFlags,
      {"npm test", "npm test -- a && make", "timeout 60 npm test 2>&1 | tail", "make > log", "ls -l",
       "git status", "cat a | grep b | sort", "find . -name '*.c'", "cd src && git log -3"});
  expect_decision_for_all(
      "ask confined", kRegularModeFlags,
      {"make install", "npm tests", "npm test; touch a", "npm test $(touch a)", "A=1 make", "./make",
       "ls > a", "git commit", "git -c core.pager=x log", "git diff --output=a", "find . -delete",
       "sort -o a b", "find . -exec touch a \\;", "npm test 'a"});
  EXPECT_EQ(get_check_decision("make install", kAutoAllowFlags), "allow confined");
}

TEST(Decision, DontAskTurnsEveryAskIntoADeny) {
  write_text(kUserFile, make_settings_json("permissions.ask", R"j(["Bash(git push *)"])j"));
  EXPECT_EQ(get_check_decision("git push", make_mode_flags("dontAsk")), "deny");
  EXPECT_EQ(get_check_decision("make", make_mode_flags("dontAsk", {kDisableSandboxFlag})), "deny");
  EXPECT_EQ(get_check_decision("make", make_mode_flags("dontAsk", kRegularModeFlags)), "deny");
  EXPECT_EQ(get_check_decision("make", make_mode_flags("dontAsk")), "allow confined");
}

TEST(Decision, PlanTurnsAutoAllowOffAndAutoCountsAsDefault) {
  EXPECT_EQ(get_check_decision("make", make_mode_flags("plan")), "ask confined");
  EXPECT_EQ(get_check_decision("ls", make_mode_flags("plan")), "allow confined");
  for (const char* mode : {"auto", "manual"}) {
    EXPECT_EQ(get_check_decision("make", make_mode_flags(mode)), "allow confined");
    EXPECT_EQ(get_check_decision("make", make_mode_flags(mode, kRegularModeFlags)), "ask confined");
  }
}

TEST(Decision, AcceptEditsAllowsFileCommandsInsideTheProject) {
  run_setup("ln -s ~ out");
  const Strings edits{"mkdir -p a/b", "touch a && mv a b", "rm -rf build", "echo a > b"};
  expect_decision_for_all("allow confined", make_mode_flags("acceptEdits", kRegularModeFlags), edits);
  expect_decision_for_all("ask confined", kRegularModeFlags, edits);
  expect_decision_for_all(
      "ask confined", make_mode_flags("acceptEdits", kRegularModeFlags),
      {"touch ../a", "touch out/a", "cp a /srv", "rm $a", "cd .. && touch a", "cp -t/srv a", "make"});
}

TEST(Decision, BypassModeSkipsRegularPromptsButAProjectCannotSetIt) {
  EXPECT_EQ(get_check_decision("make", make_mode_flags("bypassPermissions", kRegularModeFlags)),
            "allow confined");
  write_text(kProjectFile, make_settings_json("permissions.defaultMode", R"("bypassPermissions")"));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_EQ(get_check_decision("make", kRegularModeFlags), "ask confined");
}

TEST(Decision, WithTheSandboxOffEverythingTakesTheRegularFlow) {
  write_text(kUserFile, R"j({"sandbox": {"enabled": false}, "permissions": {"allow": ["Bash(make *)"]}})j");
  expect_decision_for_all("allow unconfined", kAutoAllowFlags, {"make all"});
  expect_decision_for_all("ask unconfined", kAutoAllowFlags, {"touch a", "cat ~/.netrc", "make > ~/.bashrc"});
}

TEST(Decision, AnUntrustedProjectTightensButDoesNotLoosen) {
  write_text(kProjectFile, R"j({"sandbox": {"excludedCommands": ["make *"]},
                           "permissions": {"allow": ["Bash(make *)"], "deny": ["Bash(curl *)"]}})j");
  EXPECT_EQ(get_check_decision("curl a"), "deny");
  EXPECT_EQ(get_check_decision("make", kRegularModeFlags), "ask confined");
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_EQ(get_check_decision("make", kRegularModeFlags), "allow unconfined");
}

}  // namespace
}  // namespace cordon::test
