// Which entries take effect: precedence, key scope, managed locks, trust and narrowing.
#include "policy/net/host_rules.h"
#include "unit/example_documents.h"

namespace cordon {
namespace merge_test {

using example::Assignment;
using example::merge_assignments;
using testing::ElementsAre;
using testing::IsEmpty;
using Reason = IgnoredEntry::Reason;
using enum Source;
using enum example::ProjectTrust;

Strings list_values(const Settings& settings, Key key) {
  Strings values;
  for (const Entry* entry : settings.find_all(key)) values.push_back(entry->value);
  return values;
}

std::vector<Reason> list_ignore_reasons(const Settings& settings) {
  std::vector<Reason> reasons;
  reasons.reserve(settings.ignored_entries.size());
  for (const IgnoredEntry& ignored : settings.ignored_entries) reasons.push_back(ignored.reason);
  return reasons;
}

// Expects that `grant` takes effect in a trusted project, but is ignored for `reason` beside `restriction`.
void expect_blocked(const Assignment& restriction, const Assignment& grant, Reason reason) {
  SCOPED_TRACE(
      format_text("{} against {}", get_key_info(restriction.key).name, get_key_info(grant.key).name));
  EXPECT_THAT(list_ignore_reasons(merge_assignments({grant}, trusted)), IsEmpty());
  std::vector<Assignment> assignments{restriction, grant};
  std::ranges::stable_sort(assignments, {}, &Assignment::source);
  const Settings settings = merge_assignments(assignments, trusted);
  EXPECT_THAT(list_ignore_reasons(settings), ElementsAre(reason));
  EXPECT_FALSE(std::ranges::any_of(settings.entries,
                                   [&](const Entry& entry) { return entry.origin.source == grant.source; }));
}

TEST(MergePrecedence, TheHighestSourceSetsAScalar) {
  std::vector<Assignment> assignments;
  for (const Source source : {managed, command_line, local, project, user})
    assignments.push_back({source, Key::http_proxy_port, std::to_string(3000 + assignments.size())});
  for (; !assignments.empty(); assignments.erase(assignments.begin())) {
    EXPECT_THAT(list_values(merge_assignments(assignments, trusted), Key::http_proxy_port),
                ElementsAre(assignments.front().json));
  }
}

TEST(MergePrecedence, ListsAccumulateInOrder) {
  const Settings settings = merge_assignments({{managed, Key::denied_domains, R"(["a.test"])"},
                                               {project, Key::denied_domains, R"(["b.test"])"},
                                               {user, Key::denied_domains, R"(["c.test"])"}});
  EXPECT_THAT(list_values(settings, Key::denied_domains), ElementsAre("a.test", "b.test", "c.test"));
}

TEST(MergePrecedence, SomeRestrictionsOverrideAHigherSource) {
  expect_blocked({user, Key::strict_allowlist, "true"}, {command_line, Key::strict_allowlist, "false"},
                 Reason::overruled);
  expect_blocked({user, Key::filesystem_disabled, "false"}, {command_line, Key::filesystem_disabled, "true"},
                 Reason::overruled);
  expect_blocked({project, Key::block_outside_reads, "true"},
                 {command_line, Key::block_outside_reads, "false"}, Reason::overruled);
  expect_blocked({user, Key::allow_unsandboxed_commands, "false"},
                 {local, Key::allow_unsandboxed_commands, "true"}, Reason::overruled);
  expect_blocked({project, Key::disable_bypass_mode, R"("disable")"},
                 {command_line, Key::default_mode, R"("bypassPermissions")"}, Reason::overruled);
}

TEST(MergeScope, AProjectCannotSetUserLevelKeysEvenIfTrusted) {
  for (Assignment assignment : {Assignment{user, Key::filesystem_disabled, "true"},
                                Assignment{user, Key::credential_preset, R"("none")"},
                                Assignment{user, Key::parent_proxy_http, R"("http://proxy.test")"},
                                Assignment{user, Key::default_mode, R"("bypassPermissions")"}}) {
    SCOPED_TRACE(get_key_info(assignment.key).name);
    EXPECT_NE(merge_assignments({assignment}).find(assignment.key), nullptr);
    for (const Source source : {local, project}) {
      assignment.source = source;
      const Settings settings = merge_assignments({assignment}, trusted);
      EXPECT_THAT(settings.entries, IsEmpty());
      EXPECT_THAT(list_ignore_reasons(settings), ElementsAre(Reason::wrong_source));
    }
  }
}

TEST(MergeScope, OnlyManagedSettingsSetALock) {
  EXPECT_TRUE(
      merge_assignments({{managed, Key::managed_domains_only, "true"}}).get_flag(Key::managed_domains_only));
  EXPECT_THAT(list_ignore_reasons(merge_assignments({{user, Key::managed_domains_only, "true"}})),
              ElementsAre(Reason::wrong_source));
}

TEST(MergeLocks, EachLockBlocksItsGrants) {
  const Assignment domain_lock{managed, Key::managed_domains_only, "true"};
  expect_blocked(domain_lock, {command_line, Key::allowed_domains, R"(["a.test"])"}, Reason::locked);
  expect_blocked(domain_lock, {user, Key::allow_rules, R"j(["WebFetch(domain:a.test)"])j"}, Reason::locked);
  expect_blocked(domain_lock, {user, Key::allow_local_ports, "[80]"}, Reason::locked);
  const Assignment read_lock{managed, Key::managed_read_paths_only, "true"};
  expect_blocked(read_lock, {user, Key::allow_read, R"(["~/.aws"])"}, Reason::locked);
  expect_blocked(read_lock, {user, Key::credential_preset, R"("none")"}, Reason::locked);
  const Assignment sandbox_lock{managed, Key::allow_unsandboxed_commands, "false"};
  expect_blocked(sandbox_lock, {user, Key::enabled, "false"}, Reason::locked);
  expect_blocked(sandbox_lock, {user, Key::excluded_commands, R"(["docker *"])"}, Reason::locked);
  expect_blocked({managed, Key::managed_rules_only, "true"}, {user, Key::allow_rules, R"(["Bash"])"},
                 Reason::locked);
  expect_blocked({managed, Key::private_tmp, "true"}, {command_line, Key::private_tmp, "false"},
                 Reason::locked);
}

TEST(MergeLocks, ALockKeepsManagedGrantsAndEveryDeny) {
  const Settings settings = merge_assignments({{managed, Key::managed_domains_only, "true"},
                                               {managed, Key::allowed_domains, R"(["a.test"])"},
                                               {project, Key::denied_domains, R"(["b.test"])"}});
  EXPECT_THAT(list_values(settings, Key::allowed_domains), ElementsAre("a.test"));
  EXPECT_THAT(list_values(settings, Key::denied_domains), ElementsAre("b.test"));
}

TEST(MergeLocks, AProjectCannotOverrideAManagedOrCommandLineReadDeny) {
  const Assignment grant{project, Key::allow_read, R"(["~/secrets/key"])"};
  expect_blocked({managed, Key::deny_read, R"(["~/secrets"])"}, grant, Reason::locked);
  expect_blocked({command_line, Key::deny_read, R"(["~/secrets"])"}, grant, Reason::overruled);
}

TEST(MergeTrust, AProjectsGrantNeedsTrust) {
  for (const Assignment& grant : {Assignment{project, Key::allowed_domains, R"(["a.test"])"},
                                  Assignment{local, Key::allow_write, R"(["~/elsewhere"])"},
                                  Assignment{project, Key::allow_write, R"([".vscode"])"},
                                  Assignment{project, Key::allow_rules, R"j(["Bash(make *)"])j"},
                                  Assignment{project, Key::enabled, "false"}}) {
    SCOPED_TRACE(grant.json);
    const Settings settings = merge_assignments({grant});
    EXPECT_THAT(settings.entries, IsEmpty());
    EXPECT_THAT(list_ignore_reasons(settings), ElementsAre(Reason::untrusted));
    EXPECT_NE(merge_assignments({grant}, trusted).find(grant.key), nullptr);
  }
}

TEST(MergeTrust, RestrictionsAndHarmlessEntriesNeedNoTrust) {
  for (const Assignment& assignment : {Assignment{project, Key::deny_write, R"(["~/a"])"},
                                       Assignment{project, Key::allow_write, R"(["build"])"},
                                       Assignment{project, Key::default_mode, R"("plan")"},
                                       Assignment{project, Key::auto_allow_bash, "true"}})
    EXPECT_NE(merge_assignments({assignment}).find(assignment.key), nullptr) << assignment.json;
}

TEST(MergeTrust, RepeatingTheDefaultNeedsTrustIfItRelaxesTheUsersValue) {
  const std::vector<Assignment> assignments{{project, Key::auto_allow_bash, "true"},
                                            {user, Key::auto_allow_bash, "false"}};
  EXPECT_FALSE(merge_assignments(assignments).get_flag(Key::auto_allow_bash));
  EXPECT_TRUE(merge_assignments(assignments, trusted).get_flag(Key::auto_allow_bash));
}

TEST(MergeTrust, AGrantThroughASymlinkInTheProjectIsIgnored) {
  Entry grant = example::make_entry(Key::allow_write, "~/.ssh");
  const auto merge_grant = [&] {
    Settings settings = example::make_settings();
    merge_entries({grant}, [](const Entry&) { return true; }, settings);
    return list_ignore_reasons(settings);
  };
  EXPECT_THAT(merge_grant(), IsEmpty());
  grant.path.symlinks = {example::expand_path("build")};
  EXPECT_THAT(merge_grant(), ElementsAre(Reason::sandbox_writable_symlink));
}

TEST(MergeNarrowing, AnUntrustedRequestAllowlistRestrictsButGrantsNothing) {
  const std::vector<Assignment> assignments{{project, Key::allow_read_requests, R"(["a.test/docs"])"},
                                            {user, Key::tls_terminate, "{}"}};
  const Target target{Host{"a.test"}, 443};
  EXPECT_EQ(HostRules(merge_assignments(assignments, trusted)).check_target(target).rule_id,
            RuleId::allow_read_requests);

  Settings settings = merge_assignments(assignments);
  EXPECT_THAT(list_ignore_reasons(settings), ElementsAre(Reason::untrusted));
  EXPECT_EQ(settings.entries.front().label, R"(network.allowRead "a.test/docs", which only narrows)");
  settings.entries.front().label.clear();  // No decision may depend on display text.
  const HostRules rules(settings);
  EXPECT_EQ(rules.check_target(target).rule_id, RuleId::unlisted_host);
  EXPECT_TRUE(rules.requests().check_request({target, "/docs/a"}).allowed);
  EXPECT_EQ(rules.requests().check_request({target, "/other"}).rule_id, RuleId::unlisted_request);
}

TEST(MergeLabels, EachKindOfEntryKeepsItsPublicLabel) {
  const auto get_label = [](Key key, const char* json) {
    return merge_assignments({{user, key, json}}).entries.back().label;
  };
  EXPECT_EQ(get_label(Key::ignore_violations, R"({"npm": ["/a"]})"), "npm");
  EXPECT_EQ(get_label(Key::credential_variables, R"([{"name": "A"}])"), "deny");
  EXPECT_EQ(get_label(Key::deny_rules, R"j(["Read(.env)"])j"), "Read(.env)");
  EXPECT_EQ(get_label(Key::presets, R"(["npm"])"), R"(preset "npm")");
  EXPECT_EQ(
      get_label(Key::deny_read_requests, R"([{"path": "a.test", "unless": ["a.test/b"], "reason": "c"}])"),
      R"({"unless":["a.test/b"],"reason":"c"})");
}

}  // namespace merge_test
}  // namespace cordon
