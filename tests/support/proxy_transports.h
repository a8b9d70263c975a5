// The transports through which a sandboxed client reaches a remote host, for tests that must pass with each.
#pragma once

#include <map>

#include "support/comparisons.h"
#include "support/web_server.h"

namespace cordon::test {

inline const Strings kAllowService = {"--allow-domain", kService};
inline const std::string kProxyAddress = "127.0.0.1:61080";

// A shell word that expands to the address of svc.test as resolved where the script runs.
inline const std::string kResolvedServiceAddress = "$(getent ahostsv4 svc.test | head -1 | cut -d' ' -f1)";

inline const std::map<std::string, std::string> kCurlByTransport = {
    {"variables", "curl -fsS "},
    {"tunnel", "curl -fsS --proxytunnel "},
    {"socks", "curl -fsS -x socks5h://" + kProxyAddress + " "},
    {"socks_by_address", "curl -fsS -x socks5://" + kProxyAddress + " "},
    {"transparent", "env -i curl -fsS "},
};

class ProxyTransportTest : public testing::TestWithParam<std::string> {
 public:
  static auto get_transports() {
    Strings names;
    for (const auto& transport : kCurlByTransport) names.push_back(transport.first);
    return testing::ValuesIn(names);
  }
  static std::string get_test_name(const testing::TestParamInfo<std::string>& transport) {
    return transport.param;
  }

 protected:
  static std::string make_curl_command(const std::string& arguments) {
    return kCurlByTransport.at(GetParam()) + arguments;
  }
};

MATCHER_P(PrintsServerGreeting, host, "") {
  return arg.status == 0 && arg.out == "hello from " + std::string(host) + "\n";
}

}  // namespace cordon::test
