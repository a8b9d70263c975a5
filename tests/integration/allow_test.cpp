// `cordon allow`, and the remedies that name it.
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

// Runs the `cordon allow` line of the report of `script`, which must fail.
Result run_reported_remedy(const std::string& script) {
  const Result result = run_sandboxed(script);
  EXPECT_THAT(result, FailsWith("`cordon allow "));
  const size_t begin = result.err.find("`cordon allow ") + 1;
  return run_native(result.err.substr(begin, result.err.find('`', begin) - begin));
}

auto GrantsNothing(const std::string& cause) {
  return AllOf(ExitsWith(1), OutputContains("nothing was granted"), OutputContains(cause));
}

TEST(Allow, GrantsAndRevokesAPathInOneStep) {
  write_text("~/.aws/credentials", "dummy");
  run_setup("mkdir ~/out");
  for (const auto& [operands, script] :
       {std::pair("write ~/out", "touch ~/out/file"), std::pair("read ../.aws/", "cat ~/.aws/credentials")}) {
    SCOPED_TRACE(operands);
    EXPECT_THAT(run_sandboxed(script), Fails());
    EXPECT_THAT(run_native(std::string("cordon allow ") + operands), OutputContains("Granted"));
    const std::string saved = read_text(kLocalFile);
    EXPECT_THAT(run_native(std::string("cordon allow ") + operands), OutputContains("Already granted"));
    EXPECT_EQ(read_text(kLocalFile), saved);
    EXPECT_THAT(run_native(std::string("cordon why ") + operands), Succeeds());
    EXPECT_THAT(run_sandboxed(script), Succeeds());

    EXPECT_THAT(run_native(std::string("cordon allow --revoke ") + operands), Succeeds());
    EXPECT_THAT(run_sandboxed(script), Fails());
    EXPECT_THAT(run_native(std::string("cordon allow --revoke ") + operands),
                AllOf(ExitsWith(1), OutputContains("nothing was revoked")));
  }
}

TEST(Allow, PassesAVariableAndNeverSavesAValue) {
  const Options options{.env = {"GITHUB_TOKEN=dummy123"}};
  EXPECT_THAT(run_sandboxed("echo \"[$GITHUB_TOKEN]\"", {}, options), Prints("[]\n"));
  for (const std::string operand : {"$GITHUB_TOKEN", "GITHUB_TOKEN=dummy123", "'*'"})
    EXPECT_THAT(run_native("cordon allow env " + operand, options),
                AllOf(ExitsWith(125), Not(OutputContains("dummy123"))));
  EXPECT_FALSE(path_exists(kLocalFile));
  EXPECT_THAT(run_cordon({"allow", "env", "GITHUB_TOKEN"}, options), Succeeds());
  EXPECT_THAT(run_sandboxed("echo \"[$GITHUB_TOKEN]\"", {}, options), Prints("[dummy123]\n"));
  EXPECT_THAT(run_cordon({"allow", "env", "GITHUB_TOKEN", "--revoke"}, options), Succeeds());
  EXPECT_THAT(run_sandboxed("echo \"[$GITHUB_TOKEN]\"", {}, options), Prints("[]\n"));
}

TEST(Allow, EachRemedyWorksWhenPastedAndGrantsOnlyItsPath) {
  run_setup("mkdir ~/out");
  for (const std::string name : {"plain", "it's $(touch injected)", "`touch injected`", "new\nline\\", "*",
                                 "{a,b}", "[ab]", "trailing ", "-é"}) {
    SCOPED_TRACE(name);
    const std::string script = "echo text > ~/out/" + quote_shell_word(name);
    EXPECT_THAT(run_reported_remedy(script), Succeeds());
    EXPECT_THAT(run_sandboxed(script), Succeeds());
    EXPECT_THAT(run_sandboxed("echo text > ~/out/a"), Fails());
  }
  EXPECT_FALSE(path_exists("injected"));
}

TEST(Allow, SharesAPrivateEntry) {
  write_text("~/.config/foo/sub/settings", "host");
  const std::string path = kHome + "/.config/foo/sub/settings";
  EXPECT_THAT(run_cordon({"why", "read", path}), FailsWith("`cordon allow read ~/.config/foo`"));
  EXPECT_THAT(run_reported_remedy("cat " + path), Succeeds());
  EXPECT_THAT(run_sandboxed("cat ~/.config/foo/sub/settings"), Prints("host"));

  EXPECT_THAT(run_native("cordon allow write ~/.bar"), Succeeds());
  EXPECT_THAT(run_sandboxed("mkdir ~/.bar && echo inside > ~/.bar/state"), Succeeds());
  EXPECT_EQ(read_text("~/.bar/state"), "inside\n");
  EXPECT_THAT(run_native("cordon allow write ~/.bar --revoke"),
              AllOf(Succeeds(), Not(OutputContains("still allowed"))));
}

TEST(Allow, AWriteGrantOfAHiddenPathAlsoMakesItReadable) {
  write_text("~/notes/today", "");
  write_text(kUserFile, make_settings_json(kDenyRead, R"(["~/notes"])"));
  EXPECT_THAT(run_native("cordon why write ~/notes/today"), FailsWith("`cordon allow write ~/notes/today`"));
  EXPECT_THAT(run_native("cordon allow write ~/notes/today"), OutputContains("allowRead"));
  EXPECT_THAT(run_sandboxed("echo text > ~/notes/today; cat ~/notes/today"), Prints("text\n"));
  EXPECT_THAT(run_native("cordon allow write ~/notes/today --revoke"), Succeeds());
  EXPECT_THAT(run_sandboxed("cat ~/notes/today"), Fails());
}

TEST(Allow, TrustsOnlyItsOwnEntryAndKeepsTheRestOfTheFile) {
  const std::string before =
      "\xef\xbb\xbf{\r\n\t// Mine.\r\n\t\"sandbox\": {\"filesystem\": {\"allowWrite\": "
      "[\"~/out/*\"]}}\r\n}\r\n";
  write_text(kLocalFile, before, 0600);
  ASSERT_THAT(run_native("cordon allow write ~/out/'*'"), Succeeds());
  EXPECT_THAT(run_native("cordon why write ~/out/'*'"), Succeeds());
  EXPECT_THAT(run_native("cordon why write ~/out/a"), FailsWith("1 grant not yet trusted"));
  ASSERT_THAT(run_native("cordon allow write ~/out/'*' --revoke"), Succeeds());
  EXPECT_EQ(read_text(kLocalFile), before);
  EXPECT_EQ(run_setup("stat -c %a " + kLocalFile), "600\n");
}

TEST(Allow, RevokingAlsoWithdrawsTheTrustInTheSharedFile) {
  write_text(kProjectFile, make_settings_json(kAllowWrite, R"(["../out"])"));
  ASSERT_THAT(run_native("cordon trust && cordon why write ~/out"), Succeeds());
  EXPECT_THAT(run_native("cordon allow write ~/out --revoke"), Succeeds());
  EXPECT_THAT(run_native("cordon why write ~/out"), ExitsWith(1));
}

TEST(Allow, UserScopeHoldsInEveryProjectAndKeepsASymlinkedFile) {
  write_text("~/dotfiles/settings.json", "{}");
  run_setup("mkdir ~/.claude ~/other; ln -s ~/dotfiles/settings.json ~/.claude/");
  ASSERT_THAT(run_native("cordon allow write ~/out --scope user"), Succeeds());
  EXPECT_THAT(read_text("~/dotfiles/settings.json"), HasSubstr("~/out"));
  EXPECT_THAT(run_native("cd ~/other; cordon why write ~/out"), Succeeds());
  EXPECT_THAT(run_native("cordon allow write ~/out --revoke"), FailsWith("still allowed"));
  EXPECT_THAT(run_native("cordon allow write ~/out --revoke --scope user"), Succeeds());
  EXPECT_THAT(get_effective_values(kAllowWrite), IsEmpty());
}

TEST(Allow, SessionScopeReachesOnlyTheProjectsRunningSessionsAndEndsWithThem) {
  run_setup("git init -q; mkdir sub ~/out ~/other");
  const std::string grant = "cordon allow write ~/out --scope session";
  const auto write_in_session = [](const std::string& directory, Strings flags = {}) {
    flags.insert(flags.end(), {"--session", "work"});
    return run_sandboxed("touch ~/out/file", flags, {.cwd = to_absolute_path(directory)});
  };
  EXPECT_THAT(run_native(grant), GrantsNothing("no session is running"));
  for (const char* directory : {"sub", "~/other"}) ASSERT_THAT(write_in_session(directory), Fails());

  EXPECT_THAT(run_native(grant), AllOf(Succeeds(), OutputContains("1 session")));
  EXPECT_THAT(write_in_session("sub"), Succeeds());
  EXPECT_THAT(write_in_session("sub", {"--allow-domain", "a.test"}), Succeeds());
  EXPECT_THAT(run_cordon({"session", "list"}), OutputContains("allowWrite \"~/out\""));
  EXPECT_THAT(write_in_session("~/other"), Fails());
  EXPECT_THAT(run_sandboxed("touch ~/out/file"), Fails());
  EXPECT_FALSE(path_exists(kLocalFile));

  EXPECT_THAT(run_native(grant + " --revoke"), Succeeds());
  EXPECT_THAT(write_in_session("sub"), Fails());
  EXPECT_THAT(run_native(grant), Succeeds());
  EXPECT_THAT(write_in_session("sub"), Succeeds());
  ASSERT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds());
  EXPECT_THAT(write_in_session("sub"), Fails());
}

TEST(Allow, ASessionsGrantYieldsToALaterManagedLock) {
  write_text("~/.aws/credentials", "dummy");
  const auto read_in_session = [] { return run_sandboxed("cat ~/.aws/credentials", {"--session", "work"}); };
  ASSERT_THAT(read_in_session(), Fails());
  ASSERT_THAT(run_native("cordon allow read ~/.aws --scope session"), Succeeds());
  EXPECT_THAT(read_in_session(), Prints("dummy"));
  write_text_as_admin(kManagedFile,
                      make_settings_json("sandbox.filesystem.allowManagedReadPathsOnly", "true"));
  EXPECT_THAT(read_in_session(), FailsWith("ask your administrator"));
}

TEST(Allow, SavesNothingThatADenyOrALockMakesIneffective) {
  run_setup("git init -q");
  write_text(kUserFile, R"({"sandbox": {"filesystem": {"denyWrite": ["~/out"]},
                                        "credentials": {"envVars": [{"name": "MINE", "mode": "deny"}]}}})");
  EXPECT_THAT(run_native("cordon allow write ~/out/a"), GrantsNothing("denyWrite \"~/out\""));
  EXPECT_THAT(run_native("cordon allow env MINE"), GrantsNothing(".claude/settings.json:2"));
  EXPECT_THAT(run_native("cordon allow write .claude/settings.json"),
              GrantsNothing("settings files are protected"));

  write_text_as_admin(kManagedFile,
                      make_settings_json("sandbox.filesystem.allowManagedReadPathsOnly", "true"));
  EXPECT_THAT(run_native("cordon allow read ~/.aws"), GrantsNothing("ask your administrator"));
  write_text_as_admin(kManagedFile, make_settings_json("sandbox.allowUnsandboxedCommands", "false"));
  EXPECT_THAT(run_native("cordon allow write ~/free"), GrantsNothing("--scope user"));
  EXPECT_FALSE(path_exists(kLocalFile));
  EXPECT_THAT(run_native("cordon allow write ~/free --scope user"), Succeeds());
}

TEST(Allow, RejectsASymlinkThatACommandCouldHaveCreated) {
  run_setup("mkdir ~/target; ln -s ~/target ~/mine");
  ASSERT_THAT(run_sandboxed("ln -s ~/target planted"), Succeeds());
  EXPECT_THAT(run_native("cordon allow write planted/a"),
              AllOf(ExitsWith(125), OutputContains("name ~/target/a")));
  EXPECT_FALSE(path_exists(kLocalFile));
  EXPECT_THAT(run_native("cordon allow write ~/mine"), Succeeds());
  EXPECT_THAT(get_effective_values(kAllowWrite), ElementsAre(kHome + "/target"));
}

TEST(Allow, RejectsBadInputAndLeavesTheFileAlone) {
  for (const std::string arguments :
       {"", "read", "read ''", "connect a", "read a --scope all", "write ~/$'\\xff'", "env A --glob"})
    EXPECT_THAT(run_native("cordon allow " + arguments), ExitsWith(125)) << arguments;
  EXPECT_FALSE(path_exists(kLocalFile));
  write_text(kLocalFile, "{\"sandbox\": ");
  EXPECT_THAT(run_native("cordon allow write ~/out"),
              AllOf(ExitsWith(125), OutputContains("not valid JSON")));
  EXPECT_EQ(read_text(kLocalFile), "{\"sandbox\": ");
}

TEST(Allow, WarnsOfARiskyGrant) {
  EXPECT_THAT(run_native("cordon allow write ~/.bashrc"), AllOf(Succeeds(), OutputContains("warning: ")));
  EXPECT_EQ(run_native("cordon allow write ~/out").err, "");
}

TEST(Allow, DoesNotWorkInsideASandboxWhateverTheEnvironment) {
  for (const std::string arguments : {"allow write ~/out", "allow write ~/out --scope user",
                                      "allow write ~/out --scope session", "trust"}) {
    EXPECT_THAT(
        run_sandboxed("env -u CORDON_SANDBOX HOME=$TMPDIR " + kCordon + " " + arguments + "; echo status $?"),
        AllOf(Prints("status 125\n"), OutputContains("does not work inside a sandbox")));
  }
  EXPECT_THAT(get_effective_values(kAllowWrite), IsEmpty());
  EXPECT_THAT(run_native("cordon allow write ~/out"), Succeeds());
}

TEST(Allow, AnExcludedCordonCommandAlwaysAsks) {
  write_text(kUserFile, R"({"sandbox": {"excludedCommands": ["cordon *", "env *"]},
                            "permissions": {"allow": ["Bash"], "defaultMode": "bypassPermissions"}})");
  for (const char* line : {"cordon allow write /srv", "cordon trust", "env cordon allow read /srv",
                           "cordon run --allow-write /srv -- true", "cordon \"$A\" write /srv"})
    EXPECT_EQ(get_check_decision(line), "ask unconfined") << line;
  EXPECT_EQ(get_check_decision("cordon why write /srv"), "allow unconfined");
  EXPECT_THAT(run_cordon({"bash", "-c", "cordon allow write /srv"}),
              AllOf(ExitsWith(125), OutputContains("ask the user")));
  EXPECT_FALSE(path_exists(kLocalFile));
}

}  // namespace
}  // namespace cordon::test
