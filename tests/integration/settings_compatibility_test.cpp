// A file that Claude Code accepts loads in cordon. Only a restriction that cannot be enforced stops a run.
#include <algorithm>

#include "base/format.h"
#include "settings/keys.h"
#include "support/mcp_client.h"
#include "support/mcp_matchers.h"
#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

TEST(NullSettings, EveryKeyAndSectionMayBeNull) {
  for (const KeyInfo& key : get_all_keys()) {
    if (key.scope == Scope::option) continue;
    for (std::string_view name = key.name;; name = name.substr(0, name.rfind('.'))) {
      write_text(kUserFile, make_settings_json(name, "null"));
      const Result result = run_cordon({"config"});
      EXPECT_THAT(result, Succeeds()) << name;
      EXPECT_EQ(result.err, "") << name;
      if (!name.contains('.')) break;
    }
  }
}

TEST(NullSettings, ANullLeavesTheValueToALowerRankAndTheRulesBesideItHold) {
  write_text("key", "s3cret");
  write_text(kUserFile, make_settings_json("sandbox.autoAllowBashIfSandboxed", "false"));
  write_text_as_admin(kManagedFile, R"({"sandbox": {"autoAllowBashIfSandboxed": null,
      "network": {"httpProxyPort": null, "socksProxyPort": null, "tlsTerminate": null},
      "credentials": {"files": [null, {"path": "key", "mode": null}]}}})");
  EXPECT_THAT(get_effective_values("sandbox.autoAllowBashIfSandboxed"), ElementsAre("false"));
  EXPECT_THAT(get_effective_values("sandbox.network.tlsTerminate"), IsEmpty());
  EXPECT_THAT(run_sandboxed("echo ran"), Prints("ran\n"));
  EXPECT_TRUE(denies_read("cat key"));
}

TEST(NullSettings, SavingAnAnswerReplacesANull) {
  const WebServer server;
  for (const char* document : {R"({"permissions": null, "a": 1})", R"({"permissions": {"allow": null}})"}) {
    write_text(kLocalFile, document);
    Process command(make_sandboxed_argv("curl -fsS svc.test"), {.terminal = true});
    ASSERT_TRUE(command.wait_for_output("[N] no: "));
    command.send("a\n");
    EXPECT_THAT(command.finish(), Succeeds());
    EXPECT_THAT(get_effective_values(kAllowedDomains), ElementsAre("svc.test")) << read_text(kLocalFile);
  }
}

TEST(InvalidGrants, AreSkippedWithOneWarningAndTheRestOfTheFileHolds) {
  write_text("key", "s3cret");
  run_setup("mkdir ~/extra");
  write_text(kUserFile, R"j({"permissions": {
      "allow": ["WebFetch(domain:localhost:*)", "Bash(ls) x", "Edit(~/extra)"], "deny": ["Read(key)"]},
      "sandbox": {"filesystem": {"allowWrite": ["$TMPDIR"]}}})j");
  write_text(kProjectFile, make_settings_json(kAllowedDomains, R"(["https://a.test/"])"));
  const Result result = run_sandboxed("touch ~/extra/new");
  EXPECT_THAT(result, AllOf(Succeeds(), OutputContains("4 invalid grants"), OutputContains("localhost:*"),
                            OutputContains("Bash(ls) x"), OutputContains("$TMPDIR"),
                            OutputContains("no scheme or path")));
  EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
  EXPECT_TRUE(denies_read("cat key"));
}

TEST(InvalidGrants, TheSameMistakeInARestrictionStopsTheRun) {
  const std::vector<std::array<std::string, 3>> cases{
      {"permissions.allow", "permissions.deny", R"j(["Bash(ls) x"])j"},
      {"permissions.allow", "permissions.ask", R"j(["bash(ls)"])j"},
      {"permissions.allow", "permissions.deny", R"j(["Edit($OUT/a)"])j"},
      {"permissions.allow", "permissions.deny", R"j(["WebFetch(domain:https://a.test)"])j"},
      {"permissions.allow", "permissions.deny", "[7]"},
      {"permissions.additionalDirectories", "sandbox.filesystem.denyWrite", R"(["~other/a"])"},
      {"sandbox.filesystem.allowWrite", "sandbox.filesystem.denyWrite", R"(["*/../a"])"},
      {"sandbox.filesystem.allowRead", "sandbox.filesystem.denyRead", R"("a")"},
      {"sandbox.filesystem.allowWrit", "sandbox.filesystem.denyWrit", R"(["a"])"},
      {"sandbox.filesystem.allow", "sandbox.filesystem.deny", R"([{"path": "a", "until": "noon"}])"},
      {"sandbox.network.allowUnixSockets", "sandbox.filesystem.denyRead", R"(["$SSH_AUTH_SOCK"])"},
      {kAllowedDomains, "sandbox.network.deniedDomains", R"(["10.0.0.0/8"])"},
      {"sandbox.network.allow", "sandbox.network.deny", R"([{"path": "/a"}])"},
      {"sandbox.network.allow", "sandbox.network.ask", R"(["a b"])"},
      {"sandbox.network.allowLocalPorts", "sandbox.network.deniedResolvedAddresses", "[70000]"},
      {"sandbox.network.presets", "sandbox.network.deniedResolvedAddresses", R"(["nothing"])"},
      {"sandbox.excludedCommands", "permissions.deny", R"({"a": 1})"},
      {"sandbox.network.allowLocalBinding", "sandbox.network.strictAllowlist", R"("yes")"},
  };
  for (const auto& [grant_key, restriction_key, value] : cases) {
    write_text(kUserFile, make_settings_json(grant_key, value));
    EXPECT_THAT(run_sandboxed("true"), AllOf(Succeeds(), OutputContains("ignoring 1 invalid grant:")))
        << grant_key << value;
    write_text(kUserFile, make_settings_json(restriction_key, value));
    EXPECT_THAT(run_sandboxed("true"), AllOf(ExitsWith(125), OutputContains("settings.json:1")))
        << restriction_key << value;
  }
}

TEST(InvalidGrants, AMistakeInAnOptionStopsTheRun) {
  EXPECT_THAT(run_sandboxed("true", {"--allow-domain", "https://a.test"}), ExitsWith(125));
  EXPECT_THAT(run_sandboxed("true", {"--allow-domain", "a.test"}), Succeeds());
}

TEST(HostWildcards, AWildcardInsideANameAllowsNothingAndStillDenies) {
  const WebServer server;
  for (const std::string& document :
       {make_settings_json(kAllowedDomains, R"(["svc.*"])"),
        make_settings_json(kAllowedDomains, R"(["s*.test"])"),
        make_settings_json("sandbox.network.allow", R"(["svc.*"])"),
        make_settings_json("permissions.allow", R"j(["WebFetch(domain:svc.*)"])j")}) {
    EXPECT_THAT(run_sandboxed("curl -fsS svc.test", {"--settings", document}),
                AllOf(Fails(), OutputContains("allows nothing")))
        << document;
  }
  EXPECT_THAT(run_sandboxed("curl -fsS svc.test", {"--allow-domain", "*.test"}),
              PrintsServerGreeting(kService));
  EXPECT_THAT(run_with_events("curl -fsS svc.test", {"--allow-domain", "*.test", "--deny-domain", "svc.*"}),
              IsDeniedBy("denied-domains"));
}

TEST(HostWildcards, ADenyMayHaveAWildcardInAnAddressOrAsItsPort) {
  const WebServer server;
  const Strings flags{"--allow-domain", kServiceAddress, "--allow-domain", kService};
  EXPECT_THAT(run_sandboxed("curl -fsS " + kServiceAddress, flags), Succeeds());
  for (const std::string pattern : {"10.*.*.*", "10.77.*", "10.77.0.2:*"}) {
    write_text(kUserFile, make_settings_json("permissions.deny", "[\"WebFetch(domain:" + pattern + ")\"]"));
    EXPECT_THAT(run_sandboxed("curl -fsS " + kServiceAddress, flags),
                AllOf(Fails(), OutputContains(pattern)));
  }
  write_text(kUserFile, make_settings_json("permissions.deny",
                                           R"j(["WebFetch(domain:192.168.*.*)", "WebFetch(domain:::1)"])j"));
  EXPECT_THAT(run_sandboxed("curl -fsS " + kServiceAddress, flags), Succeeds());
}

TEST(OtherToolsRules, AreAcceptedSilently) {
  write_text(kUserFile,
             R"j({"permissions": {"deny": ["WebFetch(prompt:*secret*)", "WebFetch(url:*)", "mcp__*",
      "Agent(model:opus)", "Skill(deploy", "Bash(curl *)"], "ask": ["WebFetch(domain:a.test)"]}})j");
  const Result result = run_sandboxed("true");
  EXPECT_THAT(result, Succeeds());
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(get_check_decision("make"), "allow confined");
  EXPECT_EQ(get_check_decision("curl a"), "deny");
  write_text(kUserFile, make_settings_json("permissions.deny", R"(["B*"])"));
  EXPECT_EQ(get_check_decision("make"), "deny");
}

TEST(AdditionalDirectories, ARelativeDenyRuleAppliesToThem) {
  for (const char* path : {"~/lib/.env", "~/lib/deep/.env", "~/lib/config/key", "~/unlisted/.env"})
    write_text(path, "s3cret");
  write_text("~/lib/other", "public");
  write_text(kProjectFile, make_settings_json("permissions.deny",
                                              R"j(["Read(.env)", "Read(./config/key)", "Edit(*.lock)"])j"));
  write_text(kUserFile, make_settings_json("permissions.additionalDirectories", R"(["../lib"])"));
  for (const std::string path : {".env", "deep/.env", "config/key"})
    EXPECT_TRUE(denies_read("cat ~/lib/" + path));
  EXPECT_TRUE(denies_write("touch ~/lib/a.lock", "~/lib"));
  EXPECT_THAT(run_sandboxed("cat ~/lib/other ~/unlisted/.env; touch ~/lib/new"), Prints("publics3cret"));
}

TEST(HomeDeny, LeavesTheProjectAndWritablePathsReadableButOverridesNoOtherDeny) {
  for (const char* path : {"~/notes", "~/vault/out/key", ".env"}) write_text(path, "s3cret");
  write_text("~/out/file", "out ");
  write_text("file", "project");
  write_text(kUserFile, R"({"sandbox": {"filesystem": {"denyRead": ["~/", "~/vault", "~/**/.env"],
                                                  "allowWrite": ["~/out", "~/vault/out"]}}})");
  EXPECT_THAT(run_sandboxed("touch new ~/out/new && cat ~/out/file file"), Prints("out project"));
  for (const std::string path : {"~/notes", "~/vault/out/key", ".env"})
    EXPECT_TRUE(denies_read("cat " + path));
  EXPECT_THAT(run_sandboxed("true", {}, {.cwd = kHome + "/vault/out"}), ExitsWith(125));

  write_text(kUserFile, "");
  write_text_as_admin(kManagedFile, make_settings_json("sandbox.filesystem.denyRead", R"(["~/"])"));
  EXPECT_TRUE(denies_read("cat ~/vault/out/key", {"--allow-write", "~/vault"}));
  write_text_as_admin(
      kManagedFile,
      R"({"sandbox": {"filesystem": {"denyRead": ["~/"], "allowManagedReadPathsOnly": true}}})");
  EXPECT_THAT(run_sandboxed("true"),
              AllOf(ExitsWith(125), OutputContains("the working directory is hidden")));
}

TEST(DerivedGrants, MakeNoProtectedNameWritable) {
  write_text(".mcp.json", "{}");
  run_setup(
      "mkdir -p .vscode .claude/skills config ~/lib/.vscode ~/.claude/skills; touch config/envrc ~/.bashrc;"
      "ln -s config/envrc .envrc");
  const std::vector<std::array<std::string, 3>> cases{
      {"permissions.allow", "Edit(./.mcp.json)", ".mcp.json"},
      {"permissions.allow", "Edit(/.vscode/**)", ".vscode/tasks.json"},
      {"permissions.allow", "Edit(.vscode/x)", ".vscode/x"},
      {"permissions.allow", "Edit(.vscode/*.json)", ".vscode/launch.json"},
      {"permissions.allow", "Edit(.claude/**)", ".claude/skills/a"},
      {"permissions.allow", "Edit(.claude/skills/**)", ".claude/skills/b"},
      {"permissions.allow", "Edit(./.envrc)", "config/envrc"},
      {"permissions.allow", "Edit(./config/envrc)", "config/envrc"},
      {"permissions.allow", "Edit(~/.bashrc)", "~/.bashrc"},
      {"permissions.additionalDirectories", "~/.claude/skills", "~/.claude/skills/a"},
      {"permissions.additionalDirectories", "~/lib/.vscode", "~/lib/.vscode/tasks.json"},
      {"sandbox.filesystem.allow", "~/project/.mcp.json", ".mcp.json"},
  };
  for (const auto& [key, value, path] : cases) {
    const std::string script = "echo changed >> " + path;
    write_text(kUserFile, make_settings_json(key, "[\"" + value + "\"]"));
    EXPECT_TRUE(denies_write(script, path)) << value;
    EXPECT_THAT(run_sandboxed(script, {"--allow-write", path}), Succeeds()) << value;
  }
  write_text(kUserFile, make_settings_json("permissions.allow", R"j(["Edit(~/lib/**)"])j"));
  EXPECT_THAT(run_sandboxed("touch ~/lib/new"), Succeeds());
}

TEST(CredentialPreset, NoneDisablesOnlyTheBuiltInListAndAProjectCannotSetIt) {
  for (const char* path : {"~/.aws/credentials", "~/.okta/config"}) {
    write_text(path, "s3cret");
    EXPECT_TRUE(denies_read(std::string("cat ") + path));
  }
  write_text("~/.terraformrc", "credentials \"svc.test\" {\n  token = \"s3cret\"\n}\n");
  EXPECT_TRUE(denies_read("grep s3cret ~/.terraformrc"));
  const std::string document = make_settings_json("sandbox.credentials.preset", R"("none")");
  write_text(kProjectFile, document);
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_TRUE(denies_read("cat ~/.aws/credentials"));
  write_text(kUserFile, document);
  EXPECT_THAT(run_sandboxed("cat ~/.aws/credentials"), Prints("s3cret"));
  EXPECT_TRUE(denies_read("cat ~/.aws/credentials", {"--deny-read", "~/.aws"}));
  write_text_as_admin(kManagedFile,
                      make_settings_json("sandbox.filesystem.allowManagedReadPathsOnly", "true"));
  EXPECT_TRUE(denies_read("cat ~/.aws/credentials"));
}

// The limit is on CPU time, which does not grow with machine load.
TEST(UnusualInput, AQuarterOfAMillionKeysLoadQuickly) {
  std::string members;
  for (int i = 0; i < 250'000; ++i) members += format_text("\"key{}\":0,", i);
  for (const std::string& document :
       {"{" + members + R"j("permissions": {"deny": ["Bash(curl *)"]}})j",
        R"j({"permissions": {"deny": ["Bash(curl *)"]}, "sandbox": {)j" + members + R"("enabled": true}})"}) {
    write_text(kUserFile, document);
    EXPECT_THAT(run_native("ulimit -t 3; cordon check -c 'curl a'"),
                AllOf(Succeeds(), OutputContains("\"deny\"")));
  }
}

TEST(UnusualInput, AFifoInPlaceOfAnySettingsFileStopsTheRun) {
  write_text_as_admin("/etc/claude-code/managed-settings.d/a.json", "");
  run_setup("mkdir -p .claude ~/.claude");
  for (const std::string& file :
       Strings{kLocalFile, kProjectFile, kUserFile, "~/.claude/remote-settings.json"}) {
    run_setup("mkfifo " + file);
    EXPECT_THAT(run_sandboxed("true"), AllOf(ExitsWith(125), OutputContains("not a regular file"))) << file;
    run_setup("rm " + file);
  }
  run_setup("mkfifo fifo ~/.srt-settings.json");
  for (const char* command :
       {"cordon run --settings fifo -- true", "cordon srt -s fifo -c true", "cordon srt -c true"})
    EXPECT_THAT(run_native(command), AllOf(Not(Succeeds()), OutputContains("no process has opened it")))
        << command;
  write_text("key", "s3cret");
  write_text("rules", make_settings_json("sandbox.filesystem.denyRead", R"(["key"])"));
  EXPECT_THAT(run_native("cat rules > fifo & cordon run --settings fifo -- cat key"),
              AllOf(Fails(), OutputContains("denyRead")));
  EXPECT_THAT(run_native("cordon run --settings <(sleep 1.5; cat rules) -- cat key"),
              AllOf(Fails(), OutputContains("denyRead")));
}

TEST(UnusualInput, ALoneSurrogateBecomesAReplacementCharacter) {
  write_text(kUserFile, R"j({"permissions": {"allow": ["Bash(echo \udc00)"]}})j");
  McpClient client;
  EXPECT_THAT(
      client.call_tool("bash", R"({"command": "echo \ud83d \ud83d\ude00 '\\ud83d' \ud83d\ud83d\ude00"})"),
      ReturnsText("\ufffd \U0001F600 \\ud83d \ufffd\U0001F600\n"));
}

TEST(UnusualInput, AnMcpRequestThatCannotBeParsedIsAnsweredWithItsId) {
  McpClient client;
  for (const std::string& value :
       Strings{"\"\xff\"", "\"a\tb\"", "1e999", std::string(100, '[') + std::string(100, ']'),
               '"' + std::string(5 << 20, 'x') + '"'}) {
    client.send(R"({"jsonrpc": "2.0", "method": "ping", "params": {"id": 1, "b": "\"}", "a": )" + value +
                R"(}, "id": "call 7"})");
    const Json response = client.receive();
    EXPECT_EQ(get_json_at(response, "id").text, "call 7") << value.substr(0, 20);
    EXPECT_THAT(get_json_at(response, "error/code").text, AnyOf("-32700", "-32600"));
  }
  EXPECT_THAT(client.call_bash("echo well"), ReturnsText("well\n"));
}

}  // namespace
}  // namespace cordon::test
