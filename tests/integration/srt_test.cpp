// Tests `cordon srt`, partly by comparison with the real srt.
#include "support/hosts.h"
#include "support/settings_files.h"
#include "support/testing.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

const std::string kSrtFile = "~/.srt-settings.json";
const std::string kRealSrt = "/opt/agents/node_modules/.bin/srt";

// Returns an srt settings document that includes every key that srt requires.
std::string make_srt_settings(const std::string& filesystem_members,
                              const std::string& network = R"("allowedDomains": [], "deniedDomains": [])") {
  std::string all_members = filesystem_members;
  for (const std::string key : {"denyRead", "allowWrite", "denyWrite"}) {
    if (!filesystem_members.contains(key))
      all_members += (all_members.empty() ? "\"" : ", \"") + key + "\": []";
  }
  return R"({"network": {)" + network + R"(}, "filesystem": {)" + all_members + "}}";
}

Result run_srt_subcommand(const Strings& arguments, const Options& options = {}) {
  Strings argv{"srt"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return run_cordon(argv, options);
}

// Runs each line under both `cordon srt` and the real srt, and expects it to succeed or fail as its flag
// specifies.
void expect_same_as_real_srt(const std::vector<std::pair<std::string, bool>>& lines) {
  std::string script;
  std::string expected;
  for (const auto& [line, should_succeed] : lines) {
    script += "if (" + line + ") >/dev/null 2>&1; then printf yes; else printf no; fi; echo " +
              quote_shell_word(": " + line) + "\n";
    expected += (should_succeed ? "yes: " : "no: ") + line + "\n";
  }
  EXPECT_THAT(run_srt_subcommand({"-c", script}), Prints(expected)) << expected;
  select_host("native");  // The real srt starts only on the native host.
  EXPECT_THAT(run_program({kRealSrt, "-c", script}), Prints(expected)) << expected;
  select_host("");
}

TEST(SrtCompatibility, WithNoFileEverythingIsReadableAndNothingWritableOrReachable) {
  const WebServer server;
  write_text("~/.ssh/id_rsa", "dummy");
  run_setup("git init -q; mkdir -p /tmp/claude ~/.npm/_logs");
  setenv("GITHUB_TOKEN", "dummy", 1);
  expect_same_as_real_srt({{"grep -q dummy ~/.ssh/id_rsa", true},
                           {"test -n \"$GITHUB_TOKEN\"", true},
                           {"test $SANDBOX_RUNTIME = 1", true},
                           {"touch new", false},
                           {"touch .git/new", false},
                           {"touch /tmp/new", false},
                           {"touch /tmp/claude/new", true},
                           {"touch ~/.npm/_logs/new", true},
                           {"mktemp", true},
                           {"curl -fs http://svc.test", false}});
}

TEST(SrtCompatibility, ListedDirectoriesAreWritableExceptForDeniesAndProtectedNames) {
  run_setup("git init -q; mkdir src secrets ~/.ssh; echo dummy | tee .env .bashrc .gitmodules ~/.ssh/id_rsa");
  write_text(
      kSrtFile,
      make_srt_settings(
          R"("denyRead": ["~/.ssh"], "allowWrite": [".", "src/", "/tmp"], "denyWrite": [".env", "secrets/"])"));
  expect_same_as_real_srt({{"touch new src/new /tmp/new", true},
                           {"cat .env", true},
                           {"echo x >> .env", false},
                           {"touch secrets/new", false},
                           {"grep -q dummy ~/.ssh/id_rsa", false},
                           {"touch ~/new", false},
                           {"echo x >> .bashrc", false},
                           {"echo x >> .gitmodules", false},
                           {"echo x > .git/hooks/pre-commit", false},
                           {"echo x > .mcp.json", false}});
}

TEST(SrtCompatibility, AGrantAppliesInsideAHiddenDirectoryAndANarrowerDenyHolds) {
  for (const char* file : {"~/other/file", "~/out/file", "file", "sub/.env"}) write_text(file, "dummy");
  write_text(kSrtFile,
             make_srt_settings(
                 R"("denyRead": ["/home", "**/.env"], "allowRead": ["."], "allowWrite": [".", "~/out"])"));
  expect_same_as_real_srt({{"grep -q dummy file", true},
                           {"grep -q dummy ~/other/file", false},
                           {"grep -q dummy sub/.env", false},
                           {"grep -q dummy ~/out/file", true},
                           {"touch new ~/out/new", true},
                           {"ls /usr", true}});
}

TEST(SrtCompatibility, OnlyListedHostsAreReachableAndListedSocketsStayDenied) {
  const WebServer server;
  for (const char* name : {"a.svc.test", "b.svc.test"}) add_host_name(kServiceAddress, name);
  const Process listener({"socat", "UNIX-LISTEN:/var/tmp/own.sock,fork", "EXEC:true"});
  ASSERT_TRUE(wait_until([] { return run_native("socat -u /dev/null UNIX:/var/tmp/own.sock").status == 0; }));
  write_text(kSrtFile,
             make_srt_settings(
                 "", R"("allowedDomains": ["*.svc.test", "other.test:443"], "deniedDomains": ["b.svc.test"],
                                  "allowUnixSockets": ["/var/tmp/own.sock"])"));
  expect_same_as_real_srt({{"curl -fs http://a.svc.test", true},
                           {"curl -fs http://svc.test", false},
                           {"curl -fs http://b.svc.test", false},
                           {"curl -fsk https://other.test", true},
                           {"curl -fs http://other.test", false},
                           {"socat -u /dev/null UNIX:/var/tmp/own.sock", false}});
}

TEST(Srt, CanBeInvokedAsSrt) {
  run_setup("ln -s /opt/cordon/bin/cordon ~/srt");
  EXPECT_THAT(run_native("~/srt touch new"), AllOf(FailsWith("add ~/project/new to filesystem.allowWrite"),
                                                   Not(OutputContains("cordon allow"))));
  write_text("other.json", make_srt_settings(R"("allowWrite": ["."])"));
  EXPECT_THAT(run_native("~/srt -s other.json touch new && ~/srt --settings=other.json rm new"), Succeeds());
  EXPECT_THAT(run_native("~/srt --version"), OutputContains("cordon "));
}

TEST(Srt, ArgumentsArePreservedAndASingleArgumentIsAShellLine) {
  EXPECT_THAT(run_srt_subcommand({"printf", "[%s]", "a  b", "$HOME", ";", "", "-d", "-c"}),
              Prints("[a  b][$HOME][;][][-d][-c]"));
  EXPECT_THAT(run_srt_subcommand({"A=a b", "printenv", "A"}), Prints("a b\n"));
  EXPECT_THAT(run_srt_subcommand({"echo a | tr a b"}), Prints("b\n"));
  write_text("my program", "#!/bin/sh\necho ran", 0755);
  EXPECT_THAT(run_srt_subcommand({"./my program"}), Prints("ran\n"));
  EXPECT_THAT(run_srt_subcommand({"cat"}, {.input = "a server's input"}), Prints("a server's input"));
  EXPECT_THAT(run_srt_subcommand({"-c", "exit 7"}), ExitsWith(7));
  EXPECT_THAT(run_srt_subcommand({"--", "echo", "--settings"}), Prints("--settings\n"));
  EXPECT_THAT(run_srt_subcommand({"--debug", "true"}),
              AllOf(Prints(""), OutputContains("strictAllowlist = true")));
}

TEST(Srt, BadOptionsAndFilesRunNothing) {
  const auto fails_with = [](const char* cause) {
    return AllOf(ExitsWith(1), OutputContains(cause), Not(OutputContains("ran")));
  };
  EXPECT_THAT(run_srt_subcommand({}), fails_with("expected exactly one command"));
  EXPECT_THAT(run_srt_subcommand({"-s"}), fails_with("needs a value"));
  EXPECT_THAT(run_srt_subcommand({"-s", "", "echo ran"}), fails_with("needs a file"));
  EXPECT_THAT(run_srt_subcommand({"--wide", "echo ran"}), fails_with("unknown option --wide"));
  EXPECT_THAT(run_srt_subcommand({"-s", "absent.json", "echo ran"}), fails_with("absent.json"));
  EXPECT_THAT(run_srt_subcommand({"echo", "ran", "--settings", "x"}), fails_with("before the command"));
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {" \n", "is empty"},
           {"[]", "must be an object"},
           {"{}, \"permissions\": {}", "not valid JSON"},
           {"{\n\"filesystem\": {\"denyread\": []}}", "json:2: unknown key"}}) {
    write_text(kSrtFile, text);
    EXPECT_THAT(run_srt_subcommand({"echo ran"}), fails_with(cause));
  }
  write_text(kSrtFile, "\ufeff{\r\n// mine\r\n\"filesystem\": {\"allowWrite\": [\".\"]}} // end");
  EXPECT_THAT(run_srt_subcommand({"touch new"}), Succeeds());
}

TEST(Srt, OnlyManagedSettingsJoinItsFile) {
  write_text("~/.aws/credentials", "dummy");
  write_text(kUserFile, make_settings_json("sandbox.filesystem.allowWrite", R"(["/tmp"])"));
  write_text(kSrtFile, make_srt_settings(R"("allowWrite": ["~"])"));
  EXPECT_THAT(run_srt_subcommand({"touch /tmp/new"}), FailsWithErrno(EROFS));
  EXPECT_THAT(run_srt_subcommand({"touch a.pem && cat ~/.aws/credentials"}), Prints("dummy"));
  for (const std::string& file : {kSrtFile, kUserFile})
    EXPECT_THAT(run_srt_subcommand({"echo >> " + file}), FailsWithErrno(EACCES)) << file;
  write_text_as_admin(
      kManagedFile,
      R"({"sandbox": {"filesystem": {"denyWrite": ["*.pem"], "allowManagedReadPathsOnly": true}}})");
  EXPECT_THAT(run_srt_subcommand({"touch b.pem"}), FailsWithErrno(EACCES));
  EXPECT_THAT(run_srt_subcommand({"cat ~/.aws/credentials"}), FailsWithErrno(EACCES));
}

TEST(Srt, TheControlDescriptorChangesTheHostsOfARunningCommand) {
  const WebServer server;
  const std::string script =
      "get() { curl -fs -o /dev/null http://svc.test; }; test -e /dev/fd/3 && exit 1; get && exit 2; touch "
      "new && exit 3;"
      "echo closed; until get; do sleep 0.02; done; touch new && exit 4; echo open; while get; do sleep "
      "0.02; done";
  Process process(
      make_native_argv("exec cordon srt --control-fd 3 -c " + quote_shell_word(script) + " 3<&0 </dev/null"));
  ASSERT_TRUE(process.wait_for_output("closed"));
  process.send("not JSON\n" +
               make_srt_settings(R"("allowWrite": ["."])", R"("allowedDomains": ["svc.test"])") + "\n");
  ASSERT_TRUE(process.wait_for_output("open"));
  process.send(make_srt_settings("") + "\n");
  EXPECT_THAT(process.finish(), AllOf(Succeeds(), OutputContains("not valid JSON")));
}

// Starts with svc.test allowed, sends `update`, and succeeds once svc.test is denied.
Result update_until_denied(const std::string& update) {
  write_text(kSrtFile, make_srt_settings("", R"("allowedDomains": ["svc.test"])"));
  const std::string script =
      "get() { curl -fs -o /dev/null http://svc.test; }; get || exit 1; echo open; "
      "for n in {1..200}; do get || exit 0; sleep 0.05; done; exit 2";
  Process process(
      make_native_argv("exec cordon srt --control-fd 3 -c " + quote_shell_word(script) + " 3<&0 </dev/null"));
  EXPECT_TRUE(process.wait_for_output("open"));
  process.send(update + "\n");
  return process.finish();
}

TEST(SrtUpdates, AnUpdateWithManyHostsTakesEffect) {
  const WebServer server;
  std::string hosts = R"("a.test")";
  for (int index = 0; index < 110'000; ++index)
    hosts += ", \"host-" + std::to_string(index) + ".example.com\"";
  EXPECT_THAT(update_until_denied(make_srt_settings("", R"("allowedDomains": [)" + hosts + "]")),
              AllOf(Succeeds(), OutputContains("not in allowedDomains"), Not(OutputContains("closed"))));
}

TEST(SrtUpdates, AFailedUpdateDeniesEveryHost) {
  const WebServer server;
  for (const std::string& update :
       Strings{"not JSON", make_srt_settings("", R"("deniedDomains": ["http://a b"])"),
               std::string(5 << 20, 'x')})
    EXPECT_THAT(update_until_denied(update), AllOf(Succeeds(), OutputContains("every host is denied")));
}

TEST(Srt, AControlDescriptorThatCannotBeReadStopsTheRun) {
  for (const std::string remaining_arguments :
       {"1 true", "x true", "7 true", "3 true 3>/dev/null", "3 sleep 100 3</"}) {
    EXPECT_THAT(run_native("cordon srt --control-fd " + remaining_arguments),
                AllOf(ExitsWith(1), OutputContains("--control-fd")))
        << remaining_arguments;
  }
  EXPECT_THAT(run_native("cordon srt --control-fd 3 true 3</dev/null"), Succeeds());
}

}  // namespace
}  // namespace cordon::test
