// The typed parts of a decision: its rule id and its suggestion.
#include "policy/policy.h"
#include "unit/example_documents.h"

namespace cordon {
namespace rule_id_test {

using example::expand_path;
using Kind = Suggestion::Kind;

Policy make_policy(const std::vector<example::Assignment>& assignments = {}) {
  return {example::merge_assignments(assignments), example::make_host_paths()};
}

testing::Matcher<AccessDecision> IsDenial(RuleId id, Kind kind) {
  return testing::AllOf(testing::Field(&AccessDecision::allowed, false),
                        testing::Field(&AccessDecision::rule_id, id),
                        testing::Field(&AccessDecision::suggestion, testing::Field(&Suggestion::kind, kind)));
}

TEST(Suggestions, ABuiltInRuleSuggestsTheSettingThatOverridesIt) {
  const Policy policy = make_policy();
  EXPECT_THAT(policy.files.check_write(expand_path("~/a")),
              IsDenial(RuleId::outside_writable_roots, Kind::allow_write));
  EXPECT_THAT(policy.files.check_write(expand_path(".mcp.json")),
              IsDenial(RuleId::tool_path, Kind::allow_write));
  EXPECT_THAT(policy.files.check_read(expand_path("~/.netrc")),
              IsDenial(RuleId::credentials, Kind::allow_read));
  EXPECT_THAT(policy.files.check_write(expand_path("~/.netrc")),
              IsDenial(RuleId::credentials, Kind::allow_write));
  EXPECT_THAT(policy.unix_sockets.check_connect("/run/a"),
              IsDenial(RuleId::host_unix_socket, Kind::allow_unix_socket));
  EXPECT_THAT(policy.hosts.explain_target("a.test"), IsDenial(RuleId::unlisted_host, Kind::allow_domain));
  EXPECT_THAT(policy.hosts.explain_target("localhost:80"),
              IsDenial(RuleId::special_address, Kind::allow_local_port));
}

TEST(Suggestions, NoneIsMadeForProtectedPathsOrSpecialAddresses) {
  const Policy policy = make_policy();
  EXPECT_THAT(policy.files.check_write(expand_path(".git/hooks/a")), IsDenial(RuleId::git_hooks, Kind::none));
  EXPECT_THAT(policy.files.check_write(expand_path(".claude/settings.json")),
              IsDenial(RuleId::settings_file, Kind::none));
  EXPECT_THAT(policy.hosts.explain_target("224.0.0.1"), IsDenial(RuleId::special_address, Kind::none));
}

TEST(Suggestions, NoneIsMadeAgainstAnExplicitDenyOrAManagedLock) {
  const Policy policy = make_policy({{Source::managed, Key::managed_domains_only, "true"},
                                     {Source::managed, Key::managed_read_paths_only, "true"},
                                     {Source::user, Key::deny_rules, R"j(["Edit(a)", "Read(b)"])j"},
                                     {Source::user, Key::denied_domains, R"(["b.test"])"}});
  EXPECT_THAT(policy.files.check_write(expand_path("a")), IsDenial(RuleId::deny_write, Kind::none));
  EXPECT_THAT(policy.files.check_read(expand_path("b")), IsDenial(RuleId::deny_read, Kind::none));
  EXPECT_THAT(policy.files.check_read(expand_path("~/.netrc")), IsDenial(RuleId::credentials, Kind::none));
  EXPECT_THAT(policy.hosts.explain_target("a.test"), IsDenial(RuleId::managed_domains_only, Kind::none));
  EXPECT_THAT(policy.hosts.explain_target("b.test"), IsDenial(RuleId::denied_domains, Kind::none));
}

}  // namespace rule_id_test
}  // namespace cordon
