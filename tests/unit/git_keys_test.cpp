// Tests git config validation, and the detection of programs that a config or rebase todo list would run.
#include <gmock/gmock.h>

#include "base/text.h"
#include "git/format/config_keys.h"
#include "git/sanitize/rebase_state.h"

namespace cordon {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Returns the rule that denies changing the config from `old_text` to `new_text`, or "" if the change is
// allowed.
std::string get_denying_rule(std::string_view new_text, std::string_view old_text = "") {
  return validate_git_config(old_text, new_text).value_or(UnsafeConfigChange{}).reason;
}

TEST(GitKeys, KeysWrittenByCommonCommandsAreAllowed) {
  EXPECT_EQ(get_denying_rule(R"([core]
      repositoryformatversion = 1
      filemode = true
      bare = false
      logallrefupdates = true
    [remote "origin"]
      url = https://example.com/a.git
      fetch = +refs/heads/*:refs/remotes/origin/*
      promisor = true
      partialclonefilter = blob:none
    [branch "a/b.c"]
      remote = origin
      merge = refs/heads/main
    [submodule "a"]
      active = true
      url = ../a
      update = rebase
    [user]
      name = Ann)"),
            "");
}

TEST(GitKeys, AnUnsafeKeyIsReportedInEverySyntax) {
  for (const char* text :
       {"[core]\nfsmonitor = a", "[CORE]FsMonitor=a", "\xef\xbb\xbf[core]\r\nfsmonitor\r\n",
        "[user][core] fsmonitor = a", "[user]\nname = a # \\\n[core]fsmonitor = a"}) {
    EXPECT_THAT(get_denying_rule(text), HasSubstr("core.fsmonitor")) << text;
  }
  EXPECT_THAT(get_denying_rule("[submodule \"a\"]update = !a"), HasSubstr("submodule.a.update"));
  EXPECT_THAT(get_denying_rule("[user \"a\"]name = a"), HasSubstr("user.a.name"));
}

TEST(GitKeys, ExistingUnsafeKeysCannotBeChangedReorderedOrRemoved) {
  const std::string first = "[core]pager = a\n", second = "[core]pager = b\n", safe = "[user]name = c\n";
  EXPECT_EQ(get_denying_rule(first + safe + second, first + second), "");
  for (const std::string& text : {first, second + first, first + first, first + second + first, safe}) {
    EXPECT_THAT(get_denying_rule(text, first + second), HasSubstr("core.pager")) << text;
  }
}

TEST(GitKeys, ARemoteMayUseOnlyBuiltInTransports) {
  for (const char* key : {"[remote \"a\"]url", "[remote \"a\"]pushurl", "[branch \"a\"]remote"}) {
    for (const std::string url : {"https://a/b", "ssh://a/b", "git@a:b", "[::1]:a", "../a::b", "/a", "."}) {
      EXPECT_EQ(get_denying_rule(key + ("=" + url)), "") << url;
    }
    for (const std::string url :
         {"ext::a", "helper://a", "-oOption=a:b", "ssh://-oOption/a", "https://a\\nb"}) {
      EXPECT_NE(get_denying_rule(key + ("=" + url)), "") << url;
    }
  }
}

TEST(GitKeys, AMalformedOrOversizedConfigIsRejected) {
  std::string oversized_config = "[color \"" + std::string(4000, 'a') + "\"]\n", many_branches_config;
  for (int i = 0; i < 20'000; ++i) {
    oversized_config += "a\n";
    many_branches_config += "[branch \"" + std::to_string(i) + "\"]remote = origin\nmerge = a\n";
  }
  EXPECT_EQ(get_denying_rule(many_branches_config), "");
  for (const std::string& text :
       Strings{"[user", "[user]name = \"a", {"[color \"a\0\"]b", 13}, oversized_config}) {
    EXPECT_THAT(get_denying_rule(text), HasSubstr("malformed")) << text.substr(0, 20);
  }
}

Strings find_referenced_paths(std::string_view text, GitReference::Kind kind) {
  Strings paths;
  for (const GitReference& reference : find_path_references(parse_git_config(text).settings.at(0))) {
    if (reference.kind == kind) paths.push_back(reference.path);
  }
  return paths;
}

TEST(GitKeys, HooksIncludesAndProgramsAreFound) {
  using enum GitReference::Kind;
  EXPECT_THAT(find_referenced_paths("[core]hooksPath = my hooks", hooks), ElementsAre("my hooks"));
  EXPECT_THAT(find_referenced_paths("[include]path = ../a", include), ElementsAre("../a"));
  EXPECT_THAT(find_referenced_paths("[includeIf \"onbranch:a\"]path = b", include), ElementsAre("b"));
  EXPECT_THAT(find_referenced_paths("[filter \"a\"]clean = python3 tools/a.py --b=c.d %f", program),
              ElementsAre("tools/a.py"));
  EXPECT_THAT(find_referenced_paths("[core]fsmonitor = sh 'my tools/a'", program),
              testing::Contains("my tools/a"));
  EXPECT_THAT(find_referenced_paths("[gpg]program = my tools/a", program), testing::Contains("my tools/a"));
  EXPECT_THAT(find_referenced_paths("[user]name = a.b", program), IsEmpty());
}

TEST(GitKeys, ADirectoryArgumentIsNotAProgram) {
  for (const std::string directory : {".", "./", "..", "/", "src/", "src/.."}) {
    EXPECT_THAT(
        find_referenced_paths("[diff \"json\"]textconv = jq " + directory, GitReference::Kind::program),
        testing::Not(testing::Contains(directory)));
  }
}

TEST(RebaseTodo, ExecLinesBecomeComments) {
  const auto sanitize = [](std::string_view text, ExecLines lines) {
    return sanitize_rebase_state("git-rebase-todo", text, lines);
  };
  const std::string todo = "pick 1 exec\nexec mine\n \tx\tother\r\n\n# exec a\nexec last";
  const std::string disabled = "pick 1 exec\n# exec mine\n# exec other\n\n# exec a\n# exec last";
  EXPECT_EQ(sanitize(todo, ExecLines::disabled), disabled);
  EXPECT_EQ(sanitize(disabled, ExecLines::disabled), disabled);
  const std::string guarded = sanitize(todo, ExecLines::sandbox_only);
  EXPECT_TRUE(guarded.contains("\nexec test -n \"$CORDON_SANDBOX\" || exit 1; other\n")) << guarded;
  EXPECT_EQ(sanitize(guarded, ExecLines::sandbox_only), guarded);
  EXPECT_EQ(sanitize(guarded, ExecLines::disabled), disabled);
}

}  // namespace
}  // namespace cordon
