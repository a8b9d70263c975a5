// How denials are explained: the report, the events file and `cordon why`.
#include "base/json.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

using testing::Each;
using testing::ElementsAre;

// Runs `script` with its stderr discarded, and returns cordon's stderr, which then contains only the report.
std::string get_denial_report(const std::string& script, const Strings& flags = {}) {
  return run_sandboxed("exec 2> /dev/null; " + script, flags).err;
}

TEST(Report, NamesTheAccessThePathTheRuleAndItsOrigin) {
  write_text("~/.claude/settings.json",
             R"({"sandbox": {"filesystem": {"denyWrite": ["~/project/**/*.pem"]}}})");
  const Result result = run_sandboxed("echo out; touch key.pem 2> /dev/null");
  EXPECT_EQ(result.out, "out\n");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("write"), HasSubstr("key.pem"), HasSubstr("denyWrite"),
                                HasSubstr("*.pem"), HasSubstr(".claude/settings.json")));
  EXPECT_THAT(split(result.err, '\n'), Each(StartsWith("cordon: ")));
}

TEST(Report, ComesAfterTheCommandsOwnOutput) {
  EXPECT_THAT(get_denial_report("touch .mcp.json"), StartsWith("cordon: "));
  EXPECT_THAT(run_sandboxed("touch .mcp.json 2> /dev/null; echo last >&2").err, StartsWith("last\ncordon: "));
}

TEST(Report, NamesTheSettingThatWouldAllowIt) {
  write_text("~/other/file", "");
  write_text("~/.aws/credentials", "s3cret");
  EXPECT_THAT(get_denial_report("echo x > ~/other/file"),
              AllOf(HasSubstr("other/file"), HasSubstr("cordon allow write")));
  EXPECT_THAT(get_denial_report("touch .mcp.json"),
              AllOf(HasSubstr(".mcp.json"), HasSubstr("cordon allow write")));
  EXPECT_THAT(get_denial_report("cat ~/.aws/credentials"),
              AllOf(HasSubstr(".aws"), HasSubstr("cordon allow read")));
}

TEST(Report, NamesADeniedGitKey) {
  run_setup("git init -q");
  EXPECT_THAT(get_denial_report("git config core.fsmonitor x"), HasSubstr("core.fsmonitor"));
}

TEST(Report, IsEmptyWhenNothingWasDenied) {
  EXPECT_EQ(
      get_denial_report("touch a; mkdir -p ~ /tmp; cat absent; rm ~/absent; touch ~/absent/a/b/../..; false"),
      "");
}

TEST(Report, OmitsRoutineDenialsOfACommandThatSucceeds) {
  EXPECT_EQ(get_denial_report("touch ~/history /usr/probe; true"), "");
  EXPECT_THAT(get_denial_report("touch ~/history; false"), HasSubstr("~/history"));
}

TEST(Report, KeepsDenialsByARuleEvenWhenTheCommandSucceeds) {
  EXPECT_THAT(get_denial_report("touch .mcp.json; true"), HasSubstr(".mcp.json"));
  EXPECT_THAT(get_denial_report("touch ~/mine; true", {"--deny-write", "~/mine"}), HasSubstr("mine"));
}

TEST(Report, DeduplicatesDenials) {
  EXPECT_EQ(get_denial_report("for i in {1..100}; do : > .mcp.json; done"),
            get_denial_report(": > .mcp.json"));
}

TEST(Report, StaysShortAfterThousandsOfDenials) {
  const std::string report = get_denial_report("for i in {1..5000}; do : > ~/$i; done; touch .mcp.json");
  EXPECT_LE(count_occurrences(report, "\n"), 30) << report;
  EXPECT_THAT(report, HasSubstr(".mcp.json"));
}

TEST(Report, AFileNameCannotForgeALineOrInjectEscapeSequences) {
  const std::string report = get_denial_report(R"(touch ~/$'odd\nforged\e[2J\r\x9b\u202e')");
  EXPECT_THAT(report, HasSubstr("odd"));
  EXPECT_THAT(split(report, '\n'), Each(StartsWith("cordon: ")));
  for (const char* raw : {"\x1b", "\r", "\x9b", "\xe2\x80\xae"}) EXPECT_THAT(report, Not(HasSubstr(raw)));
}

TEST(Report, QuietSuppressesTheReportButNotTheDenial) {
  EXPECT_EQ(get_denial_report("touch .mcp.json", {"--quiet"}), "");
  EXPECT_FALSE(path_exists(".mcp.json"));
}

TEST(Report, IgnoreViolationsTrimsItByCommandAndTarget) {
  const auto make_ignore_flags = [](const std::string& command) {
    return make_sandbox_flags(R"({"ignoreViolations": {")" + command + R"(": ["/home/tester/noisy"]}})");
  };
  run_setup("mkdir ~/noisy");
  const std::string script = "touch ~/noisy/file ~/other";
  for (const char* command : {"*", "touch"}) {
    EXPECT_THAT(get_denial_report(script, make_ignore_flags(command)),
                AllOf(Not(HasSubstr("noisy")), HasSubstr("other")));
  }
  EXPECT_THAT(get_denial_report(script, make_ignore_flags("npm")), HasSubstr("noisy"));
  EXPECT_FALSE(path_exists("~/noisy/file"));
}

TEST(Events, EachDenialIsALineOfJson) {
  EXPECT_THAT(
      run_sandboxed(R"(touch .mcp.json .mcp.json ~/$'a\n"b')", {"--quiet", "--events", "/tmp/events"}),
      FailsWithErrno(EACCES));
  Strings targets;
  for (const Json& event : read_events_file("/tmp/events")) {
    targets.push_back(get_event_field(event, "target"));
    EXPECT_EQ(get_event_field(event, "event") + " " + get_event_field(event, "access"), "denial write");
    for (const char* key : {"rule", "origin", "remedy"}) EXPECT_NE(get_event_field(event, key), "") << key;
  }
  EXPECT_THAT(targets, ElementsAre(kProject + "/.mcp.json", kHome + "/a\n\"b"));
}

TEST(Events, TheCommandCannotForgeOrRedirectThem) {
  write_text("~/victim", "old");
  EXPECT_THAT(
      run_sandboxed("echo forged >> events; ln -sf ~/victim events; touch .mcp.json", {"--events", "events"}),
      FailsWithErrno(EACCES));
  EXPECT_EQ(read_text("~/victim"), "old");
  EXPECT_THAT(read_text("events"),
              AllOf(Not(StartsWith("forged")), Not(HasSubstr("\nforged")), HasSubstr(".mcp.json")));
}

TEST(Events, ASymlinkFromAnEarlierCommandDoesNotRedirectThem) {
  write_text("~/other/events", "old");
  ASSERT_THAT(run_sandboxed("ln -s ~/other/events events; ln -s ~/other logs"), Succeeds());
  for (const char* file : {"events", "logs/events"}) {
    EXPECT_THAT(run_sandboxed("touch .mcp.json", {"--events", file}),
                AllOf(ExitsWith(125), OutputContains(file)));
    EXPECT_EQ(read_text("~/other/events"), "old") << file;
  }
  EXPECT_THAT(run_sandboxed("touch .mcp.json", {"--events", kHome + "/other/events"}),
              FailsWithErrno(EACCES));
  EXPECT_THAT(read_text("~/other/events"), HasSubstr(".mcp.json"));
}

TEST(Events, AFileThatCannotBeWrittenStopsTheRun) {
  EXPECT_THAT(run_sandboxed("touch ran", {"--events", "/usr/events"}),
              AllOf(ExitsWith(125), OutputContains("/usr/events")));
  EXPECT_FALSE(path_exists("ran"));
}

TEST(Why, AgreesWithWhatTheSandboxDoes) {
  run_setup(
      "git init -q; mkdir -p ~/granted ~/.ssh vault/open node_modules/a; ln -s ~/outside link\n"
      "touch ~/outside ~/.ssh/{id_rsa,config} ~/.netrc vault/{a,open/a} a.pem .mcp.json");
  const Strings flags = {"--allow-write", "~/granted", "--deny-write", "*.pem",
                         "--deny-read",   "vault",     "--allow-read", "vault/open"};
  for (const std::string& path :
       Strings{"new", "link", "a.pem", ".mcp.json", "node_modules/a/.mcp.json", ".git/hooks/pre-commit",
               ".git/description", "vault/a", "vault/open/a", "../outside", kHome + "/granted/new",
               kHome + "/.ssh/id_rsa", kHome + "/.ssh/config", kHome + "/.netrc", "/dev/null"}) {
    for (const std::string access : {"write", "read"}) {
      if (access == "read" && !path_exists(path)) continue;
      Strings arguments = {"why", access, path};
      arguments.insert(arguments.end(), flags.begin(), flags.end());
      const Result why_result = run_cordon(arguments);
      const bool is_allowed =
          run_sandboxed((access == "read" ? "true < " : "true >> ") + path, flags).status == 0;
      EXPECT_EQ(why_result.status, is_allowed ? 0 : 1) << access << " " << path << "\n" << why_result;
      EXPECT_THAT(why_result.out, StartsWith(is_allowed ? "allowed" : "denied")) << access << " " << path;
    }
  }
}

TEST(Why, AgreesWithTheBrokerOnANewRepository) {
  run_setup(
      "mkdir -p objects refs plain/objects hooked/hooks\n"
      "for name in safe hooked configured; do mkdir -p $name/objects $name/refs; done\n"
      "touch hooked/hooks/pre-commit; printf '[core]\\nfsmonitor = x\\n' > configured/config");
  for (const auto& [path, is_allowed] : {std::pair{"HEAD", false},
                                         {"hooked/HEAD", false},
                                         {"configured/HEAD", false},
                                         {"safe/HEAD", true},
                                         {"plain/HEAD", true}}) {
    SCOPED_TRACE(path);
    const Result why_result = run_cordon({"why", "write", path});
    EXPECT_THAT(why_result, ExitsWith(is_allowed ? 0 : 1));
    write_text("/tmp/events", "");
    const Result write_result = run_sandboxed(std::string("touch ") + path, {"--events", "/tmp/events"});
    EXPECT_EQ(path_exists(path), is_allowed) << write_result;
    if (is_allowed) continue;
    EXPECT_THAT(why_result, OutputContains(get_event_field(read_events_file("/tmp/events").at(0), "rule")));
  }
}

TEST(Why, PrintsTheRuleOriginAndRemedyOfTheReport) {
  run_sandboxed("touch ~/new", {"--events", "/tmp/events"});
  const Json event = read_events_file("/tmp/events").at(0);
  EXPECT_THAT(
      run_cordon({"why", "write", kHome + "/new"}),
      AllOf(OutputContains(get_event_field(event, "rule")), OutputContains(get_event_field(event, "origin")),
            OutputContains(get_event_field(event, "remedy"))));
}

TEST(Why, AnswersForHosts) {
  EXPECT_THAT(run_cordon({"why", "connect", "svc.test:443"}),
              AllOf(ExitsWith(1), OutputContains("allowedDomains")));
  EXPECT_THAT(run_cordon({"why", "connect", "svc.test:443", "--allow-domain", "svc.test"}),
              AllOf(Succeeds(), OutputContains("allowed")));
}

}  // namespace
}  // namespace cordon::test
