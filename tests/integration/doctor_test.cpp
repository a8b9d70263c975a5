// `cordon doctor`: live probes of the host, and warnings about grants.
#include <map>

#include "base/json.h"
#include "support/hosts.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

Strings get_finding_subjects(const Result& result, std::string_view level) {
  const Json report = parse_json(result.out, "the report");
  Strings matching_subjects;
  for (const Json& finding : report.find("findings")->items) {
    if (finding.find("level")->text == level) matching_subjects.push_back(finding.find("subject")->text);
  }
  return matching_subjects;
}

Strings get_doctor_warnings(const std::string& key, const std::string& json, const Options& options = {}) {
  write_text(kUserFile, make_settings_json(key, json));
  const Result result = run_cordon({"doctor", "--json"}, options);
  EXPECT_THAT(result, Succeeds());
  return get_finding_subjects(result, "warning");
}

TEST(Doctor, VerifiesEachLayerAndLeavesNoFile) {
  const std::string before = snapshot_tree("~") + snapshot_tree("/tmp");
  const Result result = run_cordon({"doctor", "--json"});
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(get_finding_subjects(result, "ok"),
              IsSupersetOf({"Launch", "Writes", "Protected names", "Hidden files", "Hidden variables",
                            "Network", "Proxy", "Sockets", "Processes", "System calls"}));
  EXPECT_THAT(get_finding_subjects(result, "warning"), IsEmpty());
  EXPECT_EQ(snapshot_tree("~") + snapshot_tree("/tmp"), before);
}

TEST(Doctor, ListsWhatRemainsReadableAndPrintsNoSecret) {
  write_text("~/.npmrc", "//registry.test/:_authToken=dummy123\n");
  write_text("~/.gitconfig", "[user]\nname = Tester\n");
  for (const char* path :
       {"~/.private-app/data", "~/.granted-app/data", "~/.aws/credentials", "~/denied/file"})
    write_text(path, "dummy123");
  run_setup("mkdir ~/Documents ~/directory{1..9}");
  ASSERT_THAT(run_sandboxed("head -c 20M /dev/urandom > ~/.tool-state"), Succeeds());
  const Options options{.env = {"MY_TOKEN=dummy123"}};
  Strings arguments{"doctor",         "--env",       "MY_TOKEN", "--allow-read",
                    "~/.granted-app", "--deny-read", "~/denied"};
  EXPECT_THAT(run_cordon(arguments, options),
              AllOf(Succeeds(), OutputContains("~/Documents"), OutputContains("4 more"),
                    OutputContains("/_/home (20 MiB)"), Not(OutputContains("dummy123"))));

  arguments.emplace_back("--json");
  const Result result = run_cordon(arguments, options);
  EXPECT_THAT(result, Not(AnyOf(OutputContains("dummy123"), OutputContains(".private-app"),
                                OutputContains(".aws"), OutputContains(kHome + "/denied"))));
  const Json report = parse_json(result.out, "the report");
  std::map<std::string, Strings> items;
  for (const Json& finding : report.find("findings")->items) {
    if (finding.find("items") == nullptr) continue;
    for (const Json& item : finding.find("items")->items)
      items[finding.find("subject")->text].push_back(item.text);
  }
  EXPECT_THAT(items["Shared entries"], IsSupersetOf({kHome + "/.gitconfig", kHome + "/.granted-app"}));
  EXPECT_THAT(items["Other entries"], IsSupersetOf({kHome + "/Documents", kHome + "/directory9"}));
  EXPECT_THAT(items["Writable entries"], ElementsAre(kProject));
  EXPECT_THAT(items["Placeholders"], ElementsAre(kHome + "/.npmrc"));
  EXPECT_THAT(items["Passed variables"], ElementsAre("MY_TOKEN"));
  EXPECT_TRUE(path_exists(items["Private home"].at(0) + "/.tool-state"));
}

TEST(Doctor, ABrokenLayerIsAProblem) {
  run_setup("cp -r " + kInstall + " ~/copy; rm ~/copy/libexec/cordon/cordon-proxy");
  const Result result = run_program({kHome + "/copy/bin/cordon", "doctor", "--json"});
  EXPECT_THAT(result, ExitsWith(1));
  EXPECT_THAT(get_finding_subjects(result, "problem"), ElementsAre("Proxy"));
}

TEST(Doctor, NamesWhatIsMissingAndTheFix) {
  EXPECT_THAT(run_program(wrap_for_unsupported_host({kCordon, "doctor"})),
              AllOf(ExitsWith(1), OutputContains("problem  Launch"), OutputContains("nor Landlock"),
                    OutputContains("Fix: ")));
}

TEST(Doctor, ABadSettingsFileIsAProblemButTheProbesStillRun) {
  write_text(kProjectFile, "{,");
  const Result result = run_cordon({"doctor"});
  EXPECT_THAT(result, AllOf(ExitsWith(1), OutputContains("settings.json:1: not valid JSON"),
                            OutputContains("ok       Writes")));
}

TEST(Doctor, FlagsAWritableDirectoryOnPath) {
  const std::string key = "sandbox.filesystem.allowWrite";
  const Options options{.env = {"PATH=" + kHome + "/.local/bin:/usr/bin"}};
  EXPECT_THAT(get_doctor_warnings(key, R"(["~/.local/share/a"])", options), IsEmpty());
  EXPECT_THAT(get_doctor_warnings(key, R"(["~/.local"])", options), ElementsAre("PATH"));
  EXPECT_THAT(get_doctor_warnings(key, "[]", {.env = {"PATH=/usr/bin:"}}), ElementsAre("PATH"));
}

TEST(Doctor, FlagsEachKindOfGrantThatUndoesTheSandbox) {
  struct GrantCase {
    std::string key, subject;
    std::string safe_value;
    Strings risky_values;
  };
  const std::vector<GrantCase> cases{
      {"filesystem.allowWrite",
       "Start-up files",
       R"(["~/.config/a"])",
       {R"(["~/.bashrc"])", R"(["~/.config"])"}},
      {"network.allowUnixSockets",
       "Sockets",
       R"(["/run/postgresql"])",
       {R"(["/var/run/docker.sock"])", R"(["/run"])", R"(["~/.colima/docker.sock"])",
        R"(["/tmp/.X11-unix"])"}},
      {"network.allowAllUnixSockets", "Sockets", "false", {"true"}},
      {"network.allowLocalPorts", "Ports", "[5432]", {"[2375]"}},
      {"network.allowedDomains",
       "Domains",
       R"(["*.example.com:443", "a.github.io", "*.test", "[2001:db8::1]"])",
       {R"(["*"])", R"(["*:443"])", R"(["*.com"])", R"(["*.co.uk"])", R"(["*.github.io"])"}},
      {"excludedCommands", "Exclusions", R"(["gh *"])", {R"(["*"])", R"(["bash *"])", R"(["npm:*"])"}},
      {"filesystem.disabled", "Files", "false", {"true"}},
      {"enabled", "Sandbox", "true", {"false"}},
  };
  for (const GrantCase& test_case : cases) {
    EXPECT_THAT(get_doctor_warnings("sandbox." + test_case.key, test_case.safe_value), IsEmpty())
        << test_case.safe_value;
    for (const std::string& risky : test_case.risky_values) {
      EXPECT_THAT(get_doctor_warnings("sandbox." + test_case.key, risky), ElementsAre(test_case.subject))
          << risky;
    }
  }
}

}  // namespace
}  // namespace cordon::test
