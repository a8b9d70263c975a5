#include "policy/net/host_rules.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/format.h"

namespace cordon {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Entries = std::vector<std::pair<Key, std::string>>;
constexpr Key kAllow = Key::allowed_domains;
constexpr Key kDeny = Key::denied_domains;

HostRules make_host_rules(const Entries& entries) {
  Settings settings;
  for (const auto& [key, value] : entries)
    settings.entries.push_back({key, value, {Source::user, "s.json", 7}});
  return HostRules(settings);
}

std::string canonicalize_host(std::string_view text) {
  return Host::parse(text).value_or(Host{"invalid"}).name;
}

Address parse_address(std::string_view text) {
  const auto parsed = Address::parse(text);
  EXPECT_TRUE(parsed) << text;
  return parsed.value_or(Address());
}

HostAccessDecision decide_target(const HostRules& rules, std::string_view text) {
  const auto target = Target::parse(text, 443);
  EXPECT_TRUE(target) << text;
  return rules.check_target(target.value_or(Target()));
}

TEST(HostName, HasOneCanonicalForm) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Example.COM.", "example.com"},
      {"BÜCHER.example", "xn--bcher-kva.example"},
      {"bu\u0308cher.example", "xn--bcher-kva.example"},
      {"ｅｘａｍｐｌｅ。com", "example.com"},
      {"exam\u00adple.com", "example.com"},
      {"faß.example", "xn--fa-hia.example"},
      {"_srv.a-b.example", "_srv.a-b.example"},
      {"1password.com", "1password.com"},
      {"2130706433", "127.0.0.1"},
      {"0x7F.1", "127.0.0.1"},
      {"0177.0.0.01.", "127.0.0.1"},
      {"１２７.0.0.1", "127.0.0.1"},
      {"[::FFFF:7f00:1]", "127.0.0.1"},
      {"[2001:DB8:0:0::1]", "[2001:db8::1]"},
  };
  for (const auto& [input, expected] : cases) EXPECT_EQ(canonicalize_host(input), expected) << input;
}

TEST(HostName, RejectsNamesThatResolversCouldParseDifferently) {
  using namespace std::string_literals;
  for (const std::string& text : Strings{"",
                                         ".",
                                         "a..b",
                                         "a.b..",
                                         ".a",
                                         "evil.test\0.example.com"s,
                                         "a b",
                                         "a\r\nb",
                                         "a/b",
                                         "a@b",
                                         "a%2eb",
                                         "a／b",
                                         "*.a",
                                         "\xff.a",
                                         "1.2.3.4.5",
                                         "256.1.1.1",
                                         "09.1.1.1",
                                         "a.1",
                                         "[::1",
                                         "[fe80::1%eth0]",
                                         "[a.b]",
                                         "::1\0x"s,
                                         std::string(64, 'a') + ".b",
                                         std::string(5000, 'a')}) {
    EXPECT_EQ(canonicalize_host(text), "invalid") << escape_unprintable(text);
  }
}

TEST(HostName, CanonicalizationIsIdempotent) {
  const Strings fragments{"a",  "Z", ".",  "0", "0x", "7",    "-",    "ü",
                          "。", ":", "::", "[", "]",  "xn--", "ffff", "ß"};
  std::mt19937 random(1);
  int valid_count = 0;
  for (int iteration = 0; iteration < 20000; ++iteration) {
    std::string text;
    for (size_t count = 1 + random() % 6; count > 0; --count) text += fragments[random() % fragments.size()];
    const std::string canonical_name = canonicalize_host(text);
    if (canonical_name == "invalid") continue;
    ++valid_count;
    ASSERT_EQ(canonicalize_host(canonical_name), canonical_name) << text;
  }
  EXPECT_GT(valid_count, 1000);
}

TEST(HostRules, AllowNothingByDefaultAndNameTheSetting) {
  const HostAccessDecision decision = decide_target(make_host_rules({}), "example.com");
  EXPECT_FALSE(decision.allowed);
  EXPECT_TRUE(decision.can_prompt);
  EXPECT_THAT(decision.remedy, HasSubstr("\"example.com\" to sandbox.network.allowedDomains"));
}

TEST(HostRules, MatchPatterns) {
  const HostRules rules = make_host_rules({{kAllow, "*.example.com"},
                                           {kAllow, "git.test:22"},
                                           {kAllow, "bücher.test."},
                                           {kAllow, "api-*.cdn.test"},
                                           {kAllow, "[2001:db8::1]:443"},
                                           {kAllow, "0x0a.1"}});
  for (const char* text : {"a.example.com", "A.b.Example.com.:80", "git.test:22", "xn--bcher-kva.test",
                           "api-2.cdn.test", "[2001:db8:0::1]", "10.0.0.1"}) {
    EXPECT_TRUE(decide_target(rules, text).allowed) << text;
  }
  for (const char* text : {"example.com", "badexample.com", "a.example.com.evil.test", "git.test",
                           "a.git.test:22", "api-2.x.cdn.test", "x.api-2.cdn.test", "[2001:db8::1]:80"}) {
    EXPECT_FALSE(decide_target(rules, text).allowed) << text;
  }
}

TEST(HostRules, DenyTakesPrecedenceAndNeverPrompts) {
  const HostRules rules = make_host_rules(
      {{kAllow, "*"}, {kDeny, "*.bad.test"}, {kDeny, "*:22"}, {kDeny, "192.0.2.7"}, {kDeny, "*.s3-*.test"}});
  EXPECT_TRUE(decide_target(rules, "good.test").allowed);
  for (const char* text : {"x.BAD.test.", "good.test:22", "3221225991", "[::ffff:192.0.2.7]",
                           "[64:ff9b::192.0.2.7]", "a.b.s3-eu.test"}) {
    const HostAccessDecision decision = decide_target(rules, text);
    EXPECT_FALSE(decision.allowed || decision.can_prompt) << text;
    EXPECT_EQ(decision.origin, "s.json:7");
  }
}

TEST(HostRules, ReportTheConfiguredDenyReason) {
  Settings settings;
  settings.entries = {
      {kDeny, "git.test:22"},
      {.key = Key::denied_domain_reasons, .value = "use https", .details = MemberName{"Git.test:22"}}};
  EXPECT_TRUE(HostRules(settings).explain_target("git.test:22").rule.ends_with(": use https"));
}

TEST(HostRules, LocksDisablePromptsAndExternalProxyDelegation) {
  EXPECT_TRUE(decide_target(make_host_rules({{Key::http_proxy_port, "3128"}}), "new.test").allowed);
  EXPECT_FALSE(
      decide_target(make_host_rules({{Key::http_proxy_port, "3128"}, {kDeny, "new.test"}}), "new.test")
          .allowed);
  for (const Key lock : {Key::strict_allowlist, Key::managed_domains_only}) {
    const HostRules rules =
        make_host_rules({{lock, "true"}, {Key::http_proxy_port, "3128"}, {kAllow, "old.test"}});
    const HostAccessDecision decision = decide_target(rules, "new.test");
    EXPECT_FALSE(decision.allowed || decision.can_prompt);
    EXPECT_FALSE(rules.could_allow_host({"new.test"}, true));
    EXPECT_TRUE(decide_target(rules, "old.test").allowed);
  }
}

TEST(HostRules, RejectAMalformedPatternWithItsOrigin) {
  // These forms are valid only in a deny rule.
  for (const char* text : {"::1", "10.0.*.*", "*.1.2.3.4", "a.test:*"}) {
    EXPECT_THAT([&] { make_host_rules({{kAllow, text}}); }, ThrowsMessage<Error>(HasSubstr("s.json:7")))
        << text;
    EXPECT_NO_THROW(make_host_rules({{kDeny, text}})) << text;
  }
  for (const char* text : {"", "https://a.test", "a.test/x", ".a.test", "a.test:0", "a.test:http",
                           "10.0.0.0/8", "a b", "ü*.test"}) {
    EXPECT_THAT([&] { make_host_rules({{kDeny, text}}); }, ThrowsMessage<Error>(HasSubstr("s.json:7")))
        << text;
  }
  EXPECT_THROW(make_host_rules({{Key::denied_resolved_addresses, "10.0.0.0/33"}}), Error);
}

TEST(AddressCheck, DeniesSpecialAddressesInEveryForm) {
  const HostRules rules = make_host_rules({{kAllow, "*"}});
  const std::vector<Address> local_addresses{parse_address("192.168.1.5"), parse_address("2001:db8::5")};
  Strings denied_addresses{"::1",           "::",           "fe80::1",    "febf::1", "ff02::1",
                           "fd00:ec2::254", "fd20:ce::254", "2001:db8::5"};
  for (const std::string v4 :
       {"127.0.0.1", "127.9.9.9", "0.1.2.3", "169.254.169.254", "169.254.0.1", "224.0.0.1", "255.255.255.255",
        "100.100.100.200", "168.63.129.16", "192.168.1.5"}) {
    const uint32_t number = parse_address(v4).v4();
    denied_addresses.insert(denied_addresses.end(),
                            {v4, "::ffff:" + v4, "::" + v4, "::ffff:0:" + v4, "64:ff9b::" + v4,
                             format_text("2002:{:x}:{:x}::1", number >> 16, number & 0xffff),
                             format_text("2001::{:x}:{:x}", ~number >> 16, ~number & 0xffff)});
  }
  for (const std::string& text : denied_addresses)
    EXPECT_FALSE(rules.check_address(parse_address(text), 80, local_addresses).allowed) << text;
  for (const char* text : {"10.0.0.1", "192.168.1.6", "192.0.2.1", "128.0.0.1", "2001:db8::6", "fd12::1",
                           "fec0::1", "64:ff9b::192.0.2.1"}) {
    EXPECT_TRUE(rules.check_address(parse_address(text), 80, local_addresses).allowed) << text;
  }
  const HostAccessDecision literal_decision = decide_target(rules, "0xa9fea9fe:80");
  EXPECT_FALSE(literal_decision.allowed || literal_decision.can_prompt);
  EXPECT_THAT(literal_decision.rule, HasSubstr("metadata"));
}

TEST(AddressCheck, AllowsOnlyTheListedAddressAndPort) {
  const HostRules rules =
      make_host_rules({{kAllow, "127.0.0.1:3000"}, {kAllow, "localhost"}, {Key::allow_local_ports, "5432"}});
  EXPECT_TRUE(rules.check_address(parse_address("127.0.0.1"), 3000, {}).allowed);
  EXPECT_FALSE(rules.check_address(parse_address("127.0.0.1"), 3001, {}).allowed);
  EXPECT_FALSE(rules.check_address(parse_address("127.0.0.2"), 3000, {}).allowed);
  EXPECT_TRUE(decide_target(rules, "localhost:5432").allowed);
  EXPECT_TRUE(decide_target(rules, "[::1]:5432").allowed);
  EXPECT_THAT(decide_target(rules, "localhost:22").remedy, HasSubstr("allowLocalPorts"));
}

TEST(AddressCheck, AppliesDeniedRangesAndLiterals) {
  const HostRules rules = make_host_rules({{Key::denied_resolved_addresses, "172.16.0.0/12"},
                                           {Key::denied_resolved_addresses, "::/0"},
                                           {kDeny, "192.0.2.7:80"}});
  for (const char* text : {"172.16.0.0", "172.31.255.255", "2001:db8::1", "192.0.2.7"}) {
    EXPECT_FALSE(rules.check_address(parse_address(text), 80, {}).allowed) << text;
  }
  for (const char* text : {"172.15.255.255", "172.32.0.0", "192.0.2.7"}) {
    EXPECT_TRUE(rules.check_address(parse_address(text), 443, {}).allowed) << text;
  }
}

}  // namespace
}  // namespace cordon
