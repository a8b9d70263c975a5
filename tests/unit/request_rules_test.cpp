#include "policy/net/request_rules.h"

#include "base/error.h"
#include "base/format.h"
#include "net/url_path.h"
#include "proxy/http/response_scrubber.h"
#include "settings/parse.h"
#include "unit/example_policy.h"

namespace cordon {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

RequestRules make_request_rules(const std::string& members) {
  Settings settings;
  settings.entries = parse_settings(R"({"sandbox": {"network": {"tlsTerminate": {}, )" + members + "}}}",
                                    {Source::user, "test"}, settings.warnings);
  return RequestRules(settings);
}

// Returns the decisions for a read and for a write of `url`, separated by a space.
std::string format_decisions(const RequestRules& rules, std::string_view url) {
  const size_t slash = url.find('/');
  Strings decisions;
  for (const bool is_write : {false, true}) {
    const HostAccessDecision decision =
        rules.check_request({Target::parse(url.substr(0, slash), 443).value(), url.substr(slash), is_write});
    decisions.emplace_back(decision.allowed ? "allow" : decision.can_prompt ? "ask" : "deny");
  }
  return join(decisions, " ");
}

TEST(RequestRules, DenyBeatsAskBeatsAllowAndAWriteIsAlsoARead) {
  const RequestRules rules = make_request_rules(
      R"("allowRead": ["a.test/r", "a.test/dr/x"], "allowWrite": ["a.test/w"], "askRead": ["a.test/w/ar"],
      "askWrite": ["a.test/w/aw"], "denyRead": ["a.test/dr"], "denyWrite": ["a.test/w/aw/dw", "b.test"])");
  for (const auto& [url, expected] : std::map<std::string, std::string>{{"a.test/r/x", "allow ask"},
                                                                        {"a.test/rx", "ask ask"},
                                                                        {"a.test/w", "allow allow"},
                                                                        {"a.test/w/ar", "ask ask"},
                                                                        {"a.test/w/aw", "allow ask"},
                                                                        {"a.test/w/aw/dw", "allow deny"},
                                                                        {"a.test/dr/x", "deny deny"},
                                                                        {"b.test/", "allow deny"}})
    EXPECT_EQ(format_decisions(rules, url), expected) << url;
  EXPECT_FALSE(rules.has_rules_for({Host{"c.test"}, 443}));
}

TEST(RequestRules, UnderStrictAllowlistAnAskRuleGrantsNothing) {
  const RequestRules rules =
      make_request_rules(R"("strictAllowlist": true, "allowRead": ["a.test"], "askRead": ["a.test"])");
  EXPECT_EQ(format_decisions(rules, "a.test/"), "ask deny");
}

TEST(RequestRules, AllowGlobsMatchExactlyAndDenyGlobsMatchBroadly) {
  const RequestRules grant = make_request_rules(R"("allowWrite": ["a.test/*/up", "a.test/@me%2Fone"])");
  for (const char* url : {"a.test/x/up", "a.test/X/up/", "a.test/@me%2fone", "a.test/@me/one/x"})
    EXPECT_EQ(format_decisions(grant, url), "allow allow") << url;
  for (const char* url :
       {"a.test/x/up/y", "a.test/x/y/up", "a.test/x%2Fy/up", "a.test/x;/up", "a.test/x%3f/up"})
    EXPECT_EQ(format_decisions(grant, url), "ask ask") << url;

  const RequestRules deny =
      make_request_rules(R"("denyRead": ["a.test/*/up", "a.test/**/key", "*-up.b.test", "localhost:81"])");
  for (const char* url :
       {"a.test/x/up/y", "a.test/x%2Fy/up", "a.test/key", "x.y-up.b.test/", "127.0.0.1:81/"})
    EXPECT_EQ(format_decisions(deny, url), "deny deny") << url;
  for (const char* url : {"a.test/up", "a.test/keys", "up.b.test/", "localhost:82/"})
    EXPECT_EQ(format_decisions(deny, url), "allow allow") << url;
}

TEST(RequestRules, ARuleThatCannotMatchIsRejected) {
  for (const std::string rule :
       {R"("https://a.test/")", R"("a.test/x/../y")", R"("a.test/x?y=1")", R"("~/.ssh")", R"("/x")",
        R"({"path": "a.test", "when": "x"})", R"({"path": "a.test", "unless": "a.test/x"})"})
    EXPECT_THROW(make_request_rules(R"("denyWrite": [)" + rule + "]"), Error) << rule;
}

TEST(RequestPath, AnAmbiguousPathYieldsEveryInterpretationOrNone) {
  EXPECT_THAT(get_path_interpretations("/A//%62/"), ElementsAre("/a/b"));
  EXPECT_THAT(get_path_interpretations("/.well-known/100%25"), ElementsAre("/.well-known/100%"));
  EXPECT_THAT(get_path_interpretations("/a;x/b."), ElementsAre("/a;x/b.", "/a/b", "/a"));
  for (const char* path :
       {"", "*", "//a", "/./a", "/a/..", "/%2e%2E/", "/%252e%252e/", "/..;/", "/a%5c..%5cb", "/..%3f",
        "/a\\b", "/a#b", "/%", "/%u002e", "/a%00", "/%c0%ae", "/%25252561"})
    EXPECT_THAT(get_path_interpretations(path), IsEmpty()) << path;
}

TEST(RequestPath, NoRandomEncodingOfADeniedPathIsAllowed) {
  const RequestRules rules = make_request_rules(R"("denyRead": ["a.test/top/admin"])");
  example::RandomPaths random;
  const auto random_choice = [&](const Strings& choices) {
    return choices[random.next_below(choices.size())];
  };
  const auto encode_randomly = [&](std::string_view name) {
    std::string text;
    for (const char c : name)
      text += random_choice(
          {{c}, {c}, {static_cast<char>(c - 32)}, format_text("%{:x}", c), format_text("%25{:x}", c)});
    return text + random_choice({"", "", ";a=b", ".", "%20"});
  };
  const Strings separators{"/", "/", "//", "%2f", "%5C", "/./", "/x/../", "/;a/"};
  for (int iteration = 0; iteration < 2000; ++iteration) {
    const std::string url = "a.test/" + encode_randomly("top") + random_choice(separators) +
                            encode_randomly("admin") + random_choice({"", "/", "/x"});
    ASSERT_EQ(format_decisions(rules, url), "deny deny") << url;
  }
  EXPECT_EQ(format_decisions(rules, "a.test/top/other"), "allow allow");
}

TEST(Scrubber, FindsASecretWhereverTheBytesAreSplit) {
  const auto make_response = [](const std::string& value) {
    return format_text(
        "HTTP/1.1 200 OK\r\nA: {0}\r\nContent-Length: 18\r\n\r\n<{0}>"
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n10\r\n{0}\r\n0\r\nB: {0}\r\n\r\n",
        value);
  };
  const proxy::Secret secret{"dummy-s3cret-123", "cordon0123456789"};
  const proxy::CredentialInjector injector({secret});
  const std::string sent = make_response(secret.real);
  for (size_t size = 1; size <= sent.size(); ++size) {
    proxy::ResponseScrubber scrubber(injector);
    scrubber.expect_response_to({});
    scrubber.expect_response_to({});
    std::string output;
    for (size_t offset = 0; offset < sent.size(); offset += size) {
      for (auto chunk = std::string_view(sent).substr(offset, size); !chunk.empty();
           scrubber.clear_progress())
        scrubber.feed_input(chunk, output);
    }
    ASSERT_EQ(output, make_response(secret.placeholder)) << size;
  }
}

}  // namespace
}  // namespace cordon
