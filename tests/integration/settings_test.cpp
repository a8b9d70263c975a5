// The sources and semantics of settings, as `cordon config` reports them.
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

TEST(Settings, TheHighestRankWinsAScalar) {
  const std::string key = "sandbox.network.httpProxyPort";
  write_text(kUserFile, make_settings_json(key, "5"));
  EXPECT_THAT(get_effective_values(key), ElementsAre("5"));
  for (const auto& [file, port] : {std::pair{kProjectFile, "4"}, {kLocalFile, "3"}}) {
    write_text(file, make_settings_json(key, port));
    ASSERT_THAT(run_cordon({"trust"}), Succeeds());
    EXPECT_THAT(get_effective_values(key), ElementsAre(port));
  }
  const Strings flags{"--settings", make_settings_json(key, "2")};
  EXPECT_THAT(get_effective_values(key, flags), ElementsAre("2"));
  write_text_as_admin(kManagedFile, make_settings_json(key, "1"));
  EXPECT_THAT(get_effective_values(key, flags), ElementsAre("1"));
  write_text_as_admin("/etc/claude-code/managed-settings.d/20-b.json", make_settings_json(key, "20"));
  write_text_as_admin("/etc/claude-code/managed-settings.d/10-a.json", make_settings_json(key, "10"));
  write_text_as_admin("/etc/claude-code/managed-settings.d/30-c.json.bak", make_settings_json(key, "30"));
  EXPECT_THAT(get_effective_values(key, flags), ElementsAre("20"));
}

TEST(Settings, ADenyOfADirectorysContentsAppliesAtAnyDepthUnlessAnchored) {
  write_text("pkg/secrets/key", "s3cret");
  write_text(kProjectFile, make_settings_json("permissions.deny", R"j(["Read(./secrets/**)"])j"));
  EXPECT_THAT(run_sandboxed("cat pkg/secrets/key"), Prints("s3cret"));
  write_text(kProjectFile,
             make_settings_json("permissions.deny", R"j(["Read(secrets/**)", "Read(!secrets/key)"])j"));
  EXPECT_THAT(run_sandboxed("cat pkg/secrets/key"), AllOf(Fails(), OutputContains("makes no exception")));
}

TEST(Settings, ARootedDenyAlsoHoldsWhereClaudeCodeStartsIt) {
  run_setup("git init -q; mkdir -p pkg ~/conf; echo s3cret | tee pkg/key ~/conf/key");
  const std::string rule = make_settings_json("permissions.deny", R"j(["Read(/key)"])j");
  write_text("~/conf/settings.json", rule);
  EXPECT_THAT(run_sandboxed("cat pkg/key ~/conf/key"), Succeeds());
  EXPECT_THAT(run_with_events("cat ~/conf/key", {"--settings", kHome + "/conf/settings.json"}),
              IsDeniedBy("deny-read"));
  write_text(kLocalFile, rule);
  EXPECT_THAT(run_sandboxed("cat key", {}, {.cwd = "pkg"}), AllOf(Fails(), OutputContains("Read(/key)")));
}

TEST(Settings, AWorktreeKeepsTheDeniesOfItsMainCheckoutsLocalFile) {
  run_setup(
      "git init -q; git commit -qm one --allow-empty; git worktree add -q ~/beside; echo s3cret > "
      "~/beside/key");
  const Options worktree_options{.cwd = kHome + "/beside"};
  EXPECT_THAT(run_sandboxed("cat key", {}, worktree_options), Succeeds());
  write_text(kLocalFile, make_settings_json("permissions.deny", R"j(["Read(/key)"])j"));
  EXPECT_THAT(run_sandboxed("cat key", {}, worktree_options), AllOf(Fails(), OutputContains("Read(/key)")));
}

TEST(Settings, BlockingOutsideReadsHidesTheHomeDirectoryAndLeavesGitWorking) {
  run_setup(
      "git init -q; git commit -qm one --allow-empty; git worktree add -q ~/beside; mkdir ~/extra; touch "
      "~/notes");
  EXPECT_THAT(run_sandboxed("cat ~/notes"), Succeeds());
  write_text(kUserFile, make_settings_json("permissions.blockReadsOutsideWorkingDirectories", "true"));
  EXPECT_THAT(run_sandboxed("cat ~/notes"),
              AllOf(Fails(), OutputContains("blockReadsOutsideWorkingDirectories")));
  for (const std::string& directory : {kProject, kHome + "/beside"}) {
    EXPECT_THAT(run_sandboxed("date > ~/extra/new && cp ~/extra/new . && git add new && git commit -qm two",
                              {"--allow-write", kHome + "/extra"}, {.cwd = directory}),
                Succeeds());
  }
  EXPECT_THAT(run_sandboxed("cat ~/.gitconfig"), Succeeds());
  EXPECT_THAT(run_with_events("cat ~/.gitconfig", {"--deny-read", "~/.git*"}), IsDeniedBy("deny-read"));
}

TEST(Settings, ListsAreJoinedAndEachEntryNamesItsOrigin) {
  write_text_as_admin(kManagedFile, make_settings_json(kDenyRead, R"(["/m"])"));
  write_text(kLocalFile, make_settings_json(kDenyRead, R"(["/l"])"));
  write_text(kProjectFile, "\n\n" + make_settings_json(kDenyRead, R"(["/p"])"));
  write_text(kUserFile, make_settings_json(kDenyRead, R"(["/u"])"));
  write_text("extra.json", make_settings_json(kDenyRead, R"(["/s"])"));
  EXPECT_THAT(get_effective_values(kDenyRead, {"--settings", "extra.json", "--deny-read", "/o"}),
              ElementsAre("/m", "/o", "/s", "/l", "/p", "/u"));
  EXPECT_THAT(run_cordon({"config"}), OutputContains("  /p  (project, " + kProjectFile + ":3)\n"));
}

TEST(Settings, TheUsersFileFollowsClaudeConfigDir) {
  write_text(kUserFile, make_settings_json(kDenyRead, R"(["/usual"])"));
  write_text("~/other/settings.json", make_settings_json(kDenyRead, R"(["/moved"])"));
  EXPECT_THAT(get_effective_values(kDenyRead, {}, {.env = {"CLAUDE_CONFIG_DIR=" + kHome + "/other"}}),
              ElementsAre("/moved"));
}

TEST(Settings, PathPrefixesDependOnTheListAndTheSource) {
  run_setup("mkdir .git sub real; ln -s real link");
  write_text(
      kProjectFile,
      make_settings_json(kDenyRead, R"(["//a", "/b", "~/c", "./d", "e/", "f/**", "link/g", "**/*.pem"])"));
  write_text(kUserFile, make_settings_json(kDenyRead, R"(["h"])"));
  EXPECT_THAT(
      get_effective_values(kDenyRead, {"--deny-read", "i"}, {.cwd = to_absolute_path("sub")}),
      ElementsAre(kProject + "/sub/i", "/a", "/b", kHome + "/c", kProject + "/d", kProject + "/e",
                  kProject + "/f", kProject + "/real/g", kProject + "/**/*.pem", kHome + "/.claude/h"));

  write_text(kProjectFile,
             make_settings_json("permissions.deny",
                                R"j(["Edit(//a)", "Edit(/b)", "Edit(~/c)", "Edit(./d)", "Edit(e)"])j"));
  write_text(kUserFile, make_settings_json("permissions.deny", R"j(["Edit(/f)"])j"));
  EXPECT_THAT(get_effective_values(kDenyWrite, {}, {.cwd = to_absolute_path("sub")}),
              ElementsAre("/a", kProject + "/b", kHome + "/c", kProject + "/sub/d", kProject + "/sub/**/e",
                          kProject + "/d", kProject + "/**/e", kHome + "/.claude/f"));
}

TEST(Settings, PermissionRulesJoinTheSandboxLists) {
  write_text(kUserFile, R"j({"permissions": {
    "allow": ["Edit(//srv/out)", "WebFetch(domain:a.test)", "Read(//srv/in)", "mcp__db__query", "WebSearch", "*"],
    "deny": ["Read(.env)", "WebFetch(domain:b.test)"], "additionalDirectories": ["~/docs"]}})j");
  EXPECT_THAT(get_effective_values(kAllowWrite), ElementsAre("/srv/out", kHome + "/docs"));
  EXPECT_THAT(get_effective_values(kDenyRead), ElementsAre(kProject + "/**/.env", kHome + "/docs/**/.env"));
  EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("a.test"));
  EXPECT_THAT(get_effective_values("sandbox.network.deniedDomains"), ElementsAre("b.test"));
  EXPECT_THAT(get_effective_values(kAllowRead), IsEmpty());
  EXPECT_THAT(get_effective_values("permissions.allow"), IsEmpty());
}

TEST(Settings, ANestedRepositoryInheritsTheEnclosingRestrictions) {
  run_setup("mkdir -p .git inner/.git");
  write_text(kProjectFile,
             R"({"sandbox": {"autoAllowBashIfSandboxed": false, "filesystem": {"denyRead": ["key"]}}})");
  write_text("inner/" + kProjectFile, make_settings_json("sandbox.autoAllowBashIfSandboxed", "true"));
  const Options nested_options{.cwd = to_absolute_path("inner")};
  EXPECT_THAT(get_effective_values(kDenyRead, {}, nested_options), ElementsAre(kProject + "/key"));
  EXPECT_THAT(get_effective_values("sandbox.autoAllowBashIfSandboxed", {}, nested_options),
              ElementsAre("false"));
}

TEST(Settings, WorkingInASubdirectoryDropsNoDeny) {
  write_text(".env", "dummy");
  write_text("sub/file", "");
  const Options subdirectory_options{.cwd = to_absolute_path("sub")};
  const std::string rule = make_settings_json("permissions.deny", R"j(["Read(./.env)"])j");
  EXPECT_THAT(run_sandboxed("cat ../.env", {}, subdirectory_options), Prints("dummy"));
  write_text(kProjectFile, rule);
  EXPECT_THAT(run_with_events("cat ../.env", {}, subdirectory_options), IsDeniedBy("deny-read"));

  run_setup("git init -q");
  EXPECT_THAT(run_with_events("cat ../.env", {}, subdirectory_options), IsDeniedBy("deny-read"));
  write_text(kProjectFile, "");
  write_text(kUserFile, rule);
  EXPECT_THAT(run_with_events("cat ../.env", {}, subdirectory_options), IsDeniedBy("deny-read"));
  write_text(kUserFile, "");
  write_text_as_admin(kManagedFile, make_settings_json(kDenyRead, R"([".env"])"));
  EXPECT_THAT(run_with_events("cat ../.env", {}, subdirectory_options), IsDeniedBy("deny-read"));
}

TEST(Settings, AGrantIsNotRedirectedByASymlinkInTheProject) {
  run_setup("mkdir out ~/bin; ln -s ~/bin injected");
  EXPECT_THAT(get_effective_values(kAllowWrite, {"--allow-write", "out", "--allow-write", "injected"}),
              ElementsAre(kProject + "/out"));
  EXPECT_THAT(run_cordon({"config", "--allow-write", "injected"}).err, HasSubstr("symbolic link"));
}

TEST(Settings, FilesLoadAsEditorsSaveThem) {
  const std::string plain_document = "{\n\"sandbox\": {\"network\": {\"allowedDomains\": [\n\"a.test\"]}}\n}";
  for (
      const std::string& text : {
          plain_document,
          "\xef\xbb\xbf" + plain_document,
          "// Ours.\r\n/* Hosts. */\r\n" + plain_document + "\r\n// End.",
          make_settings_json(kAllowedDomains, R"([" A.Test "])"),
          R"({"$schema": "s", "env": {"A": "1"}, "model": "m", "hooks": {}, "enabledPlugins": {}, "publish": 1,
               "deniedMcpServers": [], "allowManagedHooksOnly": true, "allowedMcpServers": [], )" +
              plain_document.substr(1),
      }) {
    write_text(kUserFile, text);
    EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("a.test")) << text;
    EXPECT_EQ(run_cordon({"config"}).err, "") << text;
  }
  for (const char* empty : {"", "\n", "\xef\xbb\xbf", "// Nothing yet.\n", "{}"}) {
    write_text(kUserFile, empty);
    EXPECT_THAT(get_effective_values(kAllowedDomains), IsEmpty()) << empty;
  }
}

TEST(Settings, AnInvalidFileStopsTheRunWithItsLocationAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{\n\"sandbox\": {,}}", ":2: not valid JSON"},
      {make_settings_json(kDenyRead, "[\n\"a\",\n]"), ":3: not valid JSON: remove the comma"},
      {"{\xe2\x80\x9csandbox\xe2\x80\x9d: {}}", "typographic quote"},
      {std::string("\xff\xfe{\0}\0", 6), "save it as UTF-8"},
      {"{}{}", ":1: not valid JSON"},
      {"[]", "must be an object"},
      {make_settings_json(kDenyRead, R"("a")"), "denyRead must be a list of paths"},
      {make_settings_json(kDenyRead, R"(["a "])"), "ends with a space"},
      {make_settings_json(kDenyRead, R"(["$XDG_CONFIG_HOME/a"])"), "starts with a variable"},
      {make_settings_json(kDenyRead, R"(["~.ssh"])"), "no / after it"},
      {make_settings_json("permissions.deny", R"j(["Bash(git\u00a0push *)"])j"), "no-break"},
      {make_settings_json("permissions.deny", R"j(["WebFetch(a.test)"])j"), "WebFetch(domain:HOST)"},
      {make_settings_json("sandbox.enabled", R"("true")"), "without quotes"},
      {make_settings_json("sandbox.network.httpProxyPort", "70000"), "from 1 to 65535"},
      {make_settings_json("sandbox.network.denyWrite", R"(["a.test"])"),
       "needs sandbox.network.tlsTerminate"},
      {make_settings_json("sandbox.filesystem.denyread", "[]"), "did you mean " + kDenyRead},
      {make_settings_json("sandbox.filesystem.deny_reads", "[]"), "did you mean " + kDenyRead},
      {make_settings_json("sandbox.denyRead", "[]"), "did you mean " + kDenyRead},
      {make_settings_json("sandbx.enabled", "true"), "did you mean sandbox?"},
      {make_settings_json("filesystem.denyRead", "[]"), "did you mean sandbox.filesystem?"},
      {make_settings_json("sandbox.permissions.deny", "[]"), "did you mean permissions?"},
      {make_settings_json("permissions.sandbox.enabled", "true"), "did you mean sandbox?"},
      {make_settings_json("allowManagedDomainsOnly", "true"),
       "did you mean sandbox.network.allowManagedDomainsOnly"},
      {R"({"sandbox.enabled": true})", "nested objects"},
      {R"({"sandbox": {}, "sandbox": {}})", "appears twice"},
      {make_settings_json("permissions.deny", R"(["Bash(rm *"])"), "closing )"},
      {make_settings_json("permissions.deny", R"(["Bash rm *"])"), "opening ("},
      {make_settings_json("permissions.deny", R"j(["bash(rm *)"])j"), "did you mean Bash"},
      {make_settings_json("permissions.defaultMode", R"("dontask")"), "is not one of"},
      {make_settings_json("permissions.disableBypassPermissionsMode", R"("no")"), "its only value"},
      {make_settings_json("a", std::string(64, '[') + std::string(64, ']')), "64 levels"},
      {std::string((4 << 20) + 1, ' '), "4 MiB"},
  };
  for (const auto& [text, cause] : cases) {
    write_text(kProjectFile, text);
    EXPECT_THAT(run_cordon({"config"}),
                AllOf(ExitsWith(125), OutputContains(to_absolute_path(kProjectFile)), OutputContains(cause)));
  }
  write_text(kProjectFile, "{}");
  run_setup("chmod 0 " + kProjectFile);
  EXPECT_THAT(run_cordon({"config"}), AllOf(ExitsWith(125), OutputContains("Permission denied")));
  EXPECT_THAT(run_cordon({"config", "--settings", "missing.json"}), ExitsWith(125));
}

TEST(Settings, IgnoredKeysAreReportedOnce) {
  write_text(kUserFile, R"({"sandbox": {"colour": 1, "flavour": 2, "ripgrep": {"command": "rg"}}})");
  EXPECT_EQ(run_cordon({"config"}).err, "cordon: " + to_absolute_path(kUserFile) +
                                            ": ignoring unknown sandbox.colour, sandbox.flavour\n");
  EXPECT_EQ(run_cordon({"config", "--quiet"}).err, "");
}

TEST(Settings, EntriesThatProbablyMatchNothingGetAWarning) {
  write_text(kUserFile, make_settings_json("sandbox.excludedCommands", R"(["docker\u00a0*"])"));
  EXPECT_THAT(run_cordon({"config"}), AllOf(Succeeds(), OutputContains("no-break")));
  write_text(kUserFile, make_settings_json(kDenyRead, R"(["config\\key"])"));
  EXPECT_THAT(run_cordon({"config"}), AllOf(Succeeds(), OutputContains("Windows path")));
  write_text(kUserFile, make_settings_json(kDenyRead, R"(["**/.env"])"));
  EXPECT_THAT(run_cordon({"config"}), AllOf(Succeeds(), OutputContains("deny Read(**/.env)")));
  write_text(kUserFile, "");
  write_text(kProjectFile, make_settings_json(kDenyRead, R"(["a\\*b", "~$*.docx", "caf\u00e9 notes"])"));
  EXPECT_EQ(run_cordon({"config"}).err, "");
}

TEST(Settings, AProxyPasswordIsNotPrinted) {
  write_text(kUserFile, make_settings_json("sandbox.network.parentProxy.http",
                                           R"("http://me:hunter2@proxy.test:8080")"));
  EXPECT_THAT(run_cordon({"config"}),
              AllOf(OutputContains("proxy.test:8080"), Not(OutputContains("hunter2"))));
}

// The example configurations from Claude Code's sandboxing documentation.
TEST(Settings, ClaudeCodesDocumentedExamplesKeepTheirMeaning) {
  write_text(kUserFile,
             R"({"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/.kube", "/tmp/build"]}}})");
  EXPECT_THAT(get_effective_values(kAllowWrite), ElementsAre(kHome + "/.kube", "/tmp/build"));

  write_text(kProjectFile,
             R"({"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/"], "allowRead": ["."]}}})");
  EXPECT_THAT(get_effective_values(kDenyRead), ElementsAre(kHome));
  EXPECT_THAT(get_effective_values(kAllowRead), ElementsAre(kProject, kHome + "/.kube"));
  write_text(kProjectFile, "");

  write_text(kUserFile, R"({"sandbox": {"network": {"httpProxyPort": 8080, "socksProxyPort": 8081}}})");
  EXPECT_THAT(get_effective_values("sandbox.network.socksProxyPort"), ElementsAre("8081"));

  write_text(
      kUserFile,
      R"({"sandbox": {"filesystem": {"disabled": true}, "network": {"allowedDomains": ["*.a.test"]}}})");
  EXPECT_THAT(get_effective_values("sandbox.filesystem.disabled"), ElementsAre("true"));

  write_text(kUserFile, R"({"sandbox": {"credentials": {
    "files": [{"path": "~/.aws/credentials", "mode": "deny"}], "envVars": [{"name": "A_TOKEN", "mode": "deny"}]}}})");
  EXPECT_THAT(get_effective_values(kDenyRead), ElementsAre(kHome + "/.aws/credentials"));
  EXPECT_THAT(get_effective_values("sandbox.credentials.envVars"), ElementsAre("A_TOKEN"));
  EXPECT_EQ(run_cordon({"config"}).err, "");
}

TEST(Settings, BracesAreAWildcard) {
  run_setup("mkdir real; ln -s real '{a,b}'");
  write_text(kProjectFile, make_settings_json(kDenyRead, R"(["{a,b}/key"])"));
  EXPECT_THAT(get_effective_values(kDenyRead), ElementsAre(kProject + "/{a,b}/key"));
}

TEST(Settings, AMalformedHostIsNamed) {
  write_text(kUserFile, make_settings_json("sandbox.network.deniedDomains", R"(["https://a.test/"])"));
  EXPECT_THAT(run_cordon({"config"}),
              AllOf(ExitsWith(125), OutputContains(":1:"), OutputContains("no scheme or path")));
}

}  // namespace
}  // namespace cordon::test
