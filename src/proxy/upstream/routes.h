// Selects the route of an allowed connection: direct, through an external proxy on a localhost port, or
// through the caller's parent proxy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/host_name.h"
#include "settings/config/config.h"

namespace cordon::proxy {

// The kind of connection that a client requested.
enum class TrafficType { http_request, http_tunnel, raw };

struct ParentProxy {
  bool is_socks = false;
  Target server;
  std::string user;
  std::string password;
  std::string origin;
  // Non-empty if the proxy is unusable. Its traffic then fails instead of being sent directly.
  std::string error_message;

  static ParentProxy parse(std::string_view url, std::string origin);
  std::string format_authorization() const;  // Returns the Proxy-Authorization value, or "".
};

class Routes {
 public:
  explicit Routes(const Config& config);

  // Returns null for a direct connection.
  const ParentProxy* select_parent(const Target& target, TrafficType traffic) const;

  // Returns whether connections to `host` are direct for every port, so that this machine resolves the name.
  bool is_always_direct(const Host& host) const;

 private:
  struct NoProxyEntry {
    std::string name;  // Also matches subdomains. Empty matches all hosts.
    std::optional<AddressRange> range;
    uint16_t port = 0;
  };

  void add_no_proxy_entry(std::string_view text);
  bool matches_no_proxy(const Target& target) const;

  std::optional<ParentProxy> external_http_;
  std::optional<ParentProxy> external_socks_;
  std::optional<ParentProxy> http_parent_;
  std::optional<ParentProxy> https_parent_;
  std::vector<NoProxyEntry> no_proxy_entries_;
};

inline constexpr uint16_t kHttpPort = 80;

// Proxies commonly reject CONNECT to port 80, so raw traffic to that port is treated as HTTP requests.
inline bool is_plain_http(const Target& target, TrafficType traffic) {
  return traffic == TrafficType::http_request || (traffic == TrafficType::raw && target.port == kHttpPort);
}

}  // namespace cordon::proxy
