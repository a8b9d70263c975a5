// `cordon log` and `diff`, the report's lines about the journal, and the same through each interface.
#include "support/journal.h"

#include "support/comparisons.h"
#include "support/interfaces.h"
#include "support/mcp_matchers.h"
#include "support/settings_files.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

class JournalThrough : public testing::TestWithParam<Interface> {};

TEST_P(JournalThrough, ACommandIsLoggedAndCanBeUndone) {
  write_text("notes", "mine\n");
  const Result result = run_through(GetParam(), "rm notes; exit 3");
  EXPECT_THAT(result, ExitsWith(3));
  // The C example prints no notices.
  if (GetParam() != Interface::library) {
    EXPECT_THAT(result, OutputContains("to get that back, run `cordon undo 1`"));
  }
  EXPECT_THAT(run_cordon({"log"}), AllOf(OutputContains("exit 3"), OutputContains("rm notes; exit 3"),
                                         OutputContains("changed notes"), Not(OutputContains("eval"))));
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(read_text("notes"), "mine\n");
}

INSTANTIATE_TEST_SUITE_P(, JournalThrough, testing::ValuesIn(kAllInterfaces),
                         testing::PrintToStringParamName());

TEST(JournalLog, ListsHostsDenialsAndFiles) {
  const Server server(Machine::service, 80, make_reply_handler("hello\n"));
  EXPECT_THAT(run_cordon({"log", "--json"}), Prints("[]\n"));
  for (Strings flags : {Strings(), {"--session", "log"}}) {
    flags.insert(flags.end(), {"--allow-domain", kService});
    reset_project("touch old");
    for (const char* script : {"curl -sS svc.test > page; mv old new; touch .mcp.json", "curl -sS svc.test"})
      run_sandboxed(script, flags);
    const std::vector<Json> log = read_log();
    EXPECT_EQ(to_json(*log.at(0).find("hosts")), R"(["svc.test:80"])");
    EXPECT_EQ(to_json(*log.at(0).find("files")), "[]");
    EXPECT_EQ(log.at(1).find("status")->text, "1");
    EXPECT_THAT(
        to_json(log.at(1)),
        AllOf(HasSubstr(R"("hosts":["svc.test:80"])"), HasSubstr(R"(/.mcp.json","rule_id":"tool-path")"),
              HasSubstr(R"(/page","change":"created")"), HasSubstr(R"(/new","change":"moved","from":)")));
    EXPECT_THAT(run_cordon({"log", "-n", "2"}),
                AllOf(OutputContains("reached svc.test:80"), OutputContains("denied write .mcp.json")));
  }
}

TEST(JournalLog, CanBeSwitchedOffButNotByAProject) {
  write_text(kProjectFile, make_settings_json("sandbox.journal.enabled", "false"));
  ASSERT_THAT(run_sandboxed("touch a"), Succeeds());
  write_text(kUserFile, make_settings_json("sandbox.journal.enabled", "false"));
  ASSERT_THAT(run_sandboxed("touch b"), Succeeds());
  EXPECT_EQ(read_log().size(), 1);
  EXPECT_THAT(run_undo(), AllOf(ExitsWith(125), OutputContains("the journal is off")));
}

TEST(JournalReport, NamesOnlyContentThatGitDoesNotHave) {
  for (const auto& [script, expected_path] :
       std::vector<std::pair<std::string, std::string>>{{"git reset -q --hard", "src/a"},
                                                        {"git clean -qfdX", "data/results"},
                                                        {"echo new > notes", "notes"},
                                                        {"rm src/b", ""},
                                                        {"git gc -q; echo new > src/b", ""},
                                                        {"echo more >> notes", ""},
                                                        {"mv notes moved", ""},
                                                        {"rm -r node_modules", ""},
                                                        {"echo new > new; rm new", ""},
                                                        {"git commit -qam second", ""},
                                                        {"git stash -q", ""},
                                                        {"git worktree remove tree", ""}}) {
    reset_project(kDirtyRepository +
                  "git add -f .gitignore; mkdir node_modules; echo code > node_modules/a; "
                  "git update-index --add node_modules/a --force-remove node_modules/a" +
                  (script.contains("worktree") ? "; git worktree add -q tree" : ""));
    const Result result = run_sandboxed(script);
    EXPECT_THAT(result, Succeeds()) << script;
    EXPECT_EQ(count_occurrences(result.err, "cordon: "), expected_path.empty() ? 0 : 1)
        << script << result.err;
    if (!expected_path.empty()) {
      EXPECT_THAT(result.err, HasSubstr("content that git does not have, in " + expected_path)) << script;
    }
  }
}

TEST(JournalDiff, IsAPatchThatGitApplies) {
  run_setup(kDirtyRepository + "printf 'no newline' > 'odd \"name\"'; cp -a . ~/copy");
  ASSERT_THAT(run_sandboxed("sed -i s/edited/changed/ src/a; rm notes; printf 'a\\r\\n' > new; chmod +x "
                            "src/b; mv data/results moved; "
                            "ln -s src link; echo >> odd*"),
              Succeeds());
  const std::string changed = run_setup("grep -r . --exclude-dir=.git | sort; readlink link; test -x src/b");
  // The diff has its own copy of the new versions.
  run_setup("echo later | tee src/a new");
  run_setup("cordon diff > ~/patch; cd ~/copy; git apply ~/patch");
  EXPECT_EQ(run_setup("cd ~/copy; grep -r . --exclude-dir=.git | sort; readlink link; test -x src/b"),
            changed);
}

TEST(JournalDiff, SumsUpBinaryFilesLargeDirectoriesAndGit) {
  run_setup(kDirtyRepository);
  ASSERT_THAT(run_sandboxed("head -c 2048 /dev/zero > image; mkdir many; for i in {1..99}; do echo $i > "
                            "many/$i; done; git commit -qam second"),
              Succeeds());
  EXPECT_THAT(
      run_cordon({"diff"}),
      AllOf(OutputContains("(binary file; 0 bytes -> 2.0 KiB)"), OutputContains("many/: created 99 files"),
            OutputContains(".git/refs/heads/main: " + std::string(trim(run_setup("git rev-parse HEAD~"))) +
                           " -> "),
            Not(OutputContains("+42"))));
  EXPECT_THAT(run_cordon({"diff", "--", "many"}), AllOf(OutputContains("+42"), Not(OutputContains("image"))));
}

TEST(JournalDiff, OnATerminalIsColouredPagedAndEscaped) {
  ASSERT_THAT(run_sandboxed("printf 'a\\tb\\033]0;title\\007\\n' > $'\\033[2Jname'"), Succeeds());
  const Options options{.env = {"TERM=xterm", "PAGER=sed s/^/paged:/"}, .terminal = true};
  EXPECT_THAT(run_cordon({"diff"}, options), OutputContains("paged:\033[32m+a\tb\\x1b]0;title"));
  for (const Strings& arguments : {Strings{"diff"}, {"log"}, {"undo", "--dry-run"}})
    EXPECT_THAT(run_cordon(arguments, options),
                AllOf(Succeeds(), OutputContains("2Jname"), Not(OutputContains("\033[2J"))));
}

TEST(JournalDiff, OmitsAFileThatIsHiddenNow) {
  write_text(".env", "s3cret\n");
  ASSERT_THAT(run_sandboxed("rm .env"), Succeeds());
  EXPECT_THAT(run_cordon({"diff"}), OutputContains("-s3cret"));
  EXPECT_THAT(run_cordon({"diff", "--deny-read", ".env"}),
              AllOf(OutputContains("hidden file"), Not(OutputContains("s3cret"))));
}

TEST(JournalOverMcp, AnUndoNeedsTheUsersYes) {
  write_text("notes", "mine\n");
  McpClient client({"cordon", "mcp"}, kElicitationCapability);
  client.call_bash("rm notes");
  EXPECT_THAT(client.call_tool("log", R"({"count": 1})"), TextContains("$ rm notes"));
  EXPECT_THAT(client.call_tool("diff", "{}"), TextContains("-mine"));
  EXPECT_THAT(client.call_tool("diff", R"({"id": 9})"), IsErrorContaining("has no command 9"));
  EXPECT_THAT(client.call_tool("undo", R"({"dry_run": true})"), TextContains("restore  notes"));
  EXPECT_THAT(client.call_tool("undo", R"({"yes": true})"), IsErrorContaining("unknown argument"));
  EXPECT_THAT(McpClient().call_tool("undo", "{}"), IsErrorContaining("cannot prompt the user"));
  for (const std::string answer : {"no", "yes"}) {
    EXPECT_FALSE(path_exists("notes"));
    client.start_call("undo", "{}");
    EXPECT_THAT(client.answer_prompt(answer), HasSubstr("restore  notes"));
    EXPECT_EQ(ToolResult(client.receive()).is_error, answer == "no");
  }
  EXPECT_THAT(client.call_bash("cat notes"), ReturnsText("mine\n"));
}

TEST(JournalInLibrary, AnUndoNeedsTheCallbacksYesToTheCurrentPlan) {
  write_text("~/undo.cpp", R"cpp(
#include <cordon/cordon.hpp>
#include <csignal>
#include <iostream>
    int main() {
      signal(SIGCHLD, SIG_IGN);
      const cordon::Policy policy(".");
      std::cout << (policy.read_log().find("rm notes") != std::string::npos)
                << (policy.read_diff().find("-mine") != std::string::npos);
      const auto try_undo = [&](std::function<bool(const std::string&)> confirm) {
        cordon::UndoRequest request;
        request.confirm = confirm;
        std::cout << ' ' << static_cast<int>(policy.undo(request).outcome)
                  << (fopen("notes", "r") != nullptr);
      };
      try_undo(nullptr);
      try_undo([](const std::string&) { return false; });
      try_undo([](const std::string&) { return remove("other") != 0 || true; });
      try_undo([](const std::string& plan) { return plan.find("restore  notes") != std::string::npos; });
    }
  )cpp");
  run_setup(
      "echo mine > notes; c++ -std=c++17 ~/undo.cpp -o ~/undo "
      "$(PKG_CONFIG_PATH=/opt/cordon/lib/pkgconfig pkg-config --cflags --libs cordon)",
      {.timeout = 4 * kDefaultTimeout});
  ASSERT_THAT(run_sandboxed("rm notes; touch other"), Succeeds());
  EXPECT_THAT(run_native("~/undo", {.env = {"LD_LIBRARY_PATH=" + kInstall + "/lib"}}),
              Prints("11 20 20 10 01"));
}

}  // namespace
}  // namespace cordon::test
