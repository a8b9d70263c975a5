// Tests which paths and environment variables are hidden.
#include "policy/fs/read_rules.h"

#include "policy/env/variable_rules.h"
#include "unit/example_policy.h"

namespace cordon::example {
namespace {

using testing::HasSubstr;

bool is_path_hidden(std::string_view path, std::vector<Entry> entries = {}) {
  return ReadRules(make_settings(std::move(entries)), make_host_paths()).is_hidden(expand_path(path));
}

Entry make_deny(std::string_view path, Source source = Source::user) {
  return make_entry(Key::deny_read, path, source);
}

Entry make_allow(std::string_view path, Source source = Source::user) {
  return make_entry(Key::allow_read, path, source);
}

TEST(ReadRules, CredentialsAreHiddenAndTheirSiblingsAreNot) {
  for (const char* path : {"~/.netrc", "~/.kube", "~/.kube/config", "~/.docker/config.json", "~/.ssh/id_rsa",
                           "~/.ssh/any name", "~/.ssh/keys/deploy"}) {
    EXPECT_TRUE(is_path_hidden(path)) << path;
  }
  for (const char* path : {"~", "~/.netrc.example", "~/.docker/buildx", "~/.ssh", "~/.ssh/config",
                           "~/.ssh/config.d/work", "~/.ssh/known_hosts", "~/.ssh/id_rsa.pub", ".netrc"}) {
    EXPECT_FALSE(is_path_hidden(path)) << path;
  }
}

TEST(ReadRules, AGrantExposesACredentialOnlyByNamingItOrItsDirectory) {
  for (const Key key : {Key::allow_read, Key::allow_write}) {
    EXPECT_FALSE(is_path_hidden("~/.netrc", {make_entry(key, "~/.netrc")}));
    EXPECT_FALSE(is_path_hidden("~/.docker/config.json", {make_entry(key, "~/.docker")}));
    EXPECT_FALSE(is_path_hidden("~/.ssh/id_rsa", {make_entry(key, "~/.ssh/id_*")}));
    EXPECT_TRUE(is_path_hidden("~/.ssh/other", {make_entry(key, "~/.ssh/id_*")}));
    EXPECT_FALSE(is_path_hidden("~/.kube/cache/a", {make_entry(key, "~/.kube/cache")}));
    EXPECT_TRUE(is_path_hidden("~/.kube/config", {make_entry(key, "~/.kube/cache")}));
    for (const char* broad_pattern : {"/", "~", "~/*", "~/**/.*"}) {
      for (const char* path : {"~/.netrc", "~/.kube/config", "~/.ssh/id_rsa"}) {
        EXPECT_TRUE(is_path_hidden(path, {make_entry(key, broad_pattern)})) << broad_pattern << " " << path;
      }
    }
  }
}

TEST(ReadRules, TheNarrowerEntryWinsAndOnTheSamePathAllowDoes) {
  const std::vector<Entry> entries = {make_deny("~/a"), make_allow("~/a/b"), make_deny("~/a/b/c")};
  EXPECT_TRUE(is_path_hidden("~/a/file", entries));
  EXPECT_FALSE(is_path_hidden("~/a/b/file", entries));
  EXPECT_TRUE(is_path_hidden("~/a/b/c/file", entries));
  EXPECT_FALSE(is_path_hidden("~/a/file", {make_deny("~/a"), make_allow("~/a")}));
  EXPECT_TRUE(is_path_hidden("~/a/file", {make_deny("~/a"), make_entry(Key::allow_write, "~/a/file")}));
}

TEST(ReadRules, AGlobDenyHoldsInsideAWiderAllowButNotForAFileThatIsNamed) {
  EXPECT_TRUE(is_path_hidden("long/directory/.env", {make_deny("~/**/.env"), make_allow("long/directory")}));
  EXPECT_FALSE(
      is_path_hidden("long/directory/.env", {make_deny("~/**/.env"), make_allow("long/directory/.env")}));
}

TEST(ReadRules, AnOptionCannotOverrideAManagedDeny) {
  for (const char* granted_path : {"~/a", "~/a/file"}) {
    EXPECT_TRUE(is_path_hidden(
        "~/a/file", {make_deny("~/a", Source::managed), make_allow(granted_path, Source::command_line)}));
    EXPECT_FALSE(is_path_hidden(
        "~/a/file", {make_deny("~/a", Source::managed), make_allow(granted_path, Source::managed)}));
    EXPECT_FALSE(
        is_path_hidden("~/a/file", {make_deny("~/a"), make_allow(granted_path, Source::command_line)}));
  }
}

TEST(ReadRules, UnderManagedReadPathsOnlyAUserAllowWriteExposesNothing) {
  const Entry lock = make_enabled_entry(Key::managed_read_paths_only);
  EXPECT_TRUE(is_path_hidden("~/.kube/config", {lock, make_entry(Key::allow_write, "~/.kube")}));
  EXPECT_FALSE(
      is_path_hidden("~/.kube/config", {lock, make_entry(Key::allow_write, "~/.kube", Source::managed)}));
  EXPECT_THAT(ReadRules(make_settings({lock}), make_host_paths()).check_read(expand_path("~/.netrc")).remedy,
              HasSubstr("administrator"));
}

TEST(ReadRules, SandboxDirectoriesStayReadableInsideAHiddenDirectory) {
  const std::vector<Entry> entries = {make_deny("~"), make_deny("/tmp")};
  EXPECT_FALSE(is_path_hidden("/tmp/own/a", entries) || is_path_hidden("~/.cache/cordon/own/a", entries));
  EXPECT_TRUE(is_path_hidden("/tmp/a", entries) && is_path_hidden("~/.cache/cordon/other", entries));
}

TEST(ReadRules, DisablingTheFileRulesHidesNothing) {
  for (const char* path : {"~/.netrc", "~/.ssh/id_rsa", "~/a"}) {
    EXPECT_FALSE(is_path_hidden(path, {make_enabled_entry(Key::filesystem_disabled), make_deny("~/a")}))
        << path;
  }
}

TEST(ReadRules, ADenialReportsTheRuleItsOriginAndTheNarrowestGrant) {
  const ReadRules rules(make_settings({make_deny("~/a")}), make_host_paths());
  const AccessDecision decision = rules.check_read(expand_path("~/a/file"));
  EXPECT_EQ(decision.rule, "denyRead \"~/a\"");
  EXPECT_EQ(decision.origin, "settings.json:7");
  EXPECT_EQ(decision.remedy, "run `cordon allow read ~/a/file`");
  EXPECT_FALSE(decision.is_routine);
  EXPECT_TRUE(rules.check_read(expand_path("~/.netrc")).is_routine);
}

// The launcher builds its mounts from these summary queries, so none may omit a hidden path.
TEST(ReadRules, TheSummariesCoverEveryHiddenPathAndTheRemedyWorks) {
  RandomPaths random;
  int hidden_count = 0;
  for (int iteration = 0; iteration < 3000; ++iteration) {
    std::vector<Entry> entries(random.next_below(5));
    for (Entry& rule_entry : entries) {
      const std::string path = "~/" + random.generate_path({"a", "a", "b", "b", ".kube", ".ssh", "*"}, 3);
      rule_entry = random.next_below(2) == 0 ? make_deny(path) : make_allow(path);
    }
    const ReadRules rules(make_settings(entries), make_host_paths());
    const std::string path = expand_path("~/" + random.generate_path({"a", "b", ".kube", ".ssh"}, 4));
    const std::string_view directory = get_parent_directory(path);
    SCOPED_TRACE(testing::Message() << "iteration " << iteration << ", " << path);
    ASSERT_NE(rules.check_read(path).allowed, rules.is_hidden(path));
    if (!rules.is_hidden(path)) {
      ASSERT_TRUE(!rules.is_hidden(directory) || rules.can_allow_below(directory) || rules.has_globs());
      continue;
    }
    ++hidden_count;
    ASSERT_TRUE(rules.is_hidden(directory) || rules.can_hide_below(directory));
    Strings hidden_roots = rules.list_hidden_roots();
    hidden_roots.push_back(make_host_paths().ssh_directory);
    ASSERT_THAT(hidden_roots,
                testing::Contains(testing::Truly([&](const auto& root) { return is_within(path, root); })));
    entries.push_back(make_allow(path));
    ASSERT_FALSE(is_path_hidden(path, entries));
  }
  EXPECT_GT(hidden_count, 500);
}

TEST(VariableRules, SecretsAreHiddenUntilAnOptionNamesThem) {
  const VariableRules rules(make_settings({{Key::pass_variables, "NPM_TOKEN"}}));
  for (const char* name : {"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "CARGO_REGISTRIES_MINE_TOKEN"}) {
    EXPECT_TRUE(rules.is_hidden(name)) << name;
  }
  for (const char* name : {"NPM_TOKEN", "PATH", "AWS_REGION", "TOKENIZERS_PARALLELISM", ""}) {
    EXPECT_FALSE(rules.is_hidden(name)) << name;
  }
}

TEST(VariableRules, AnOptionDoesNotOverrideADenyInTheSettings) {
  const VariableRules rules(
      make_settings({{Key::pass_variables, "MY_KEY"}, {Key::credential_variables, "MY_*"}}));
  EXPECT_TRUE(rules.is_hidden("MY_KEY"));
  EXPECT_FALSE(rules.is_hidden("NOT_MY_KEY"));
}

}  // namespace
}  // namespace cordon::example
