// Tests the routing of outbound connections, and the synthetic addresses that names resolve to in the
// sandbox.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "protocol/proxy_setup.h"
#include "proxy/dns/dns_message.h"
#include "proxy/dns/synthetic_addresses.h"
#include "proxy/upstream/routes.h"

namespace cordon::proxy {
namespace {

using namespace std::string_literals;

Routes make_routes(const std::map<std::string, std::string>& variables, std::vector<Entry> entries = {}) {
  Settings settings;
  settings.entries = std::move(entries);
  const ProxySetup setup = ProxySetup::from_settings(settings, [&](const char* name) {
    return variables.contains(name) ? variables.at(name).c_str() : nullptr;
  });
  return Routes(Codec<ProxySetup>::decode(Codec<ProxySetup>::encode(setup).bytes).settings);
}

std::string get_route(const Routes& routes, std::string_view target,
                      TrafficType traffic = TrafficType::http_tunnel) {
  const ParentProxy* parent = routes.select_parent(Target::parse(target, 443).value_or(Target()), traffic);
  return parent == nullptr ? "direct" : parent->server.to_string();
}

TEST(Routes, FollowTheCallersVariablesAsCurlDoes) {
  const Routes routes =
      make_routes({{"HTTPS_PROXY", "upper:1"}, {"https_proxy", "lower:2"}, {"ALL_PROXY", "socks5h://all"}});
  EXPECT_EQ(get_route(routes, "a.test"), "lower:2");
  EXPECT_EQ(get_route(routes, "a.test:80", TrafficType::http_request), "all:1080");
  EXPECT_EQ(get_route(routes, "localhost:3000"), "direct");
  EXPECT_EQ(get_route(make_routes({{"http_proxy", "plain:1"}, {"https_proxy", ""}}), "a.test"), "direct");
}

TEST(Routes, PreferSettingsToVariables) {
  const std::map<std::string, std::string> variables{{"https_proxy", "variable:1"}, {"no_proxy", "a.test"}};
  EXPECT_EQ(get_route(make_routes(variables, {{Key::parent_proxy_http, "http://setting:2/"}}), "a.test"),
            "setting:2");
  const Routes external_routes =
      make_routes(variables, {{Key::http_proxy_port, "3"}, {Key::socks_proxy_port, "4"}});
  EXPECT_EQ(get_route(external_routes, "a.test"), "localhost:3");
  EXPECT_EQ(get_route(external_routes, "a.test", TrafficType::raw), "localhost:4");
}

TEST(Routes, HonourNoProxy) {
  const Routes routes =
      make_routes({{"https_proxy", "p:1"},
                   {"NO_PROXY", "A.test, .b.test,*.c.test d.test:22,10.0.0.0/8,fd00::1,<local>"}});
  for (const char* target :
       {"a.test", "x.a.test", "b.test", "x.c.test", "d.test:22", "10.1.2.3", "[fd00::1]"}) {
    EXPECT_EQ(get_route(routes, target), "direct") << target;
  }
  for (const char* target : {"xa.test", "d.test", "11.0.0.1"})
    EXPECT_EQ(get_route(routes, target), "p:1") << target;
  EXPECT_EQ(get_route(make_routes({{"https_proxy", "p:1"}, {"no_proxy", "*"}}), "a.test"), "direct");
}

TEST(Parent, ParsesCredentialsAndOmitsThemFromErrors) {
  const ParentProxy parent = ParentProxy::parse("http://Aladdin:open%20sesame@[fd00::1]:8080/", "");
  // The example from RFC 7617.
  EXPECT_EQ(parent.format_authorization(), "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==");
  EXPECT_EQ(parent.server.to_string(), "[fd00::1]:8080");
  EXPECT_EQ(ParentProxy::parse("me:p@ss/#%@proxy:1", "").password, "p@ss/#%");
  for (const char* url : {"https://me:hunter2@proxy", "http://me:hunter2@proxy:port", "socks4://proxy"}) {
    EXPECT_THAT(ParentProxy::parse(url, "").error_message,
                ::testing::AllOf(::testing::Ne(""), ::testing::Not(::testing::HasSubstr("hunter2"))));
  }
}

const std::string kQueryHeader = "\x12\x34\1\0\0\1\0\0\0\0\0\0"s;
const std::string kQuestion = "\1A\4test\0\0\1\0\1"s;

TEST(Dns, ReplyEchoesTheQuestionSectionUnchanged) {
  const DnsQuery query = DnsQuery::parse(kQueryHeader + kQuestion + "options").value_or(DnsQuery());
  EXPECT_EQ(query.name, "A.test.");
  EXPECT_EQ(query.format_reply(DnsResponseCode::ok, Address::from_v4(0x01020304)),
            "\x12\x34\x81\x80\0\1\0\1\0\0\0\0"s + kQuestion + "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\1\2\3\4"s);
}

TEST(Dns, RejectsAMalformedQuestionSection) {
  EXPECT_FALSE(DnsQuery::parse("short"));
  for (const std::string& question :
       {""s, "\1A\4te"s, "\xc0\x0c\0\1\0\1"s, "\6a.test\0\0\1\0\1"s, "\1A\0\0\1"s}) {
    EXPECT_EQ(DnsQuery::parse(kQueryHeader + question).value_or(DnsQuery{"", "none"}).question, "");
  }
  std::mt19937 random(1);
  for (int iteration = 0; iteration < 20000; ++iteration) {
    std::string packet = kQueryHeader + kQuestion;
    packet[random() % packet.size()] = static_cast<char>(random());
    if (const auto query = DnsQuery::parse(packet)) {
      const std::string reply = query->format_reply(DnsResponseCode::no_such_name);
      ASSERT_LE(reply.size(), packet.size());
      ASSERT_FALSE(DnsQuery::parse(reply)) << "a reply must not be parsed as a query";
    }
  }
}

TEST(SyntheticNames, NeverAssignOneAddressToTwoNames) {
  SyntheticNames names;
  size_t count = 0;
  while (const auto address = names.assign_address({"n" + std::to_string(count)}, count % 2 == 0)) {
    const Host* host = names.find_host(*address);
    ASSERT_TRUE(host != nullptr && host->name == "n" + std::to_string(count++));
  }
  EXPECT_EQ(count, 65000U);
  EXPECT_EQ(names.assign_address({"n0"}, false), Address::parse("198.18.0.2"));
  EXPECT_EQ(names.find_host(Address::parse("2001:db8::c612:2").value_or(Address())), nullptr);
}

}  // namespace
}  // namespace cordon::proxy
