#include "proxy/upstream/routes.h"

#include <algorithm>

#include "net/url_path.h"
#include "proxy/http/http_message.h"

namespace cordon::proxy {
namespace {

constexpr uint16_t kSocksPort = 1080;
constexpr size_t kMaxSocksCredentialLength = 255;

const ParentProxy* select_first_configured(const std::optional<ParentProxy>& first,
                                           const std::optional<ParentProxy>& second = std::nullopt) {
  return first ? &*first : second ? &*second : nullptr;
}

}  // namespace

// `error_message` never quotes `url`, which may contain a password.
ParentProxy ParentProxy::parse(std::string_view url, std::string origin) {
  ParentProxy parent;
  parent.origin = std::move(origin);
  std::string_view rest = trim(url);
  std::string scheme = "http";
  if (const auto parts = split_url(rest)) {
    scheme = parts->scheme;
    rest.remove_prefix(scheme.size() + 3);
  }
  parent.is_socks = scheme == "socks5" || scheme == "socks5h" || scheme == "socks";
  // Passwords often contain unescaped characters, so the last @ ends the user information.
  if (const size_t at_sign_index = rest.rfind('@'); at_sign_index != std::string_view::npos) {
    const size_t colon = std::min(rest.find(':'), at_sign_index);
    parent.user = percent_decode(rest.substr(0, colon));
    if (colon < at_sign_index)
      parent.password = percent_decode(rest.substr(colon + 1, at_sign_index - colon - 1));
    rest.remove_prefix(at_sign_index + 1);
  }
  const auto server = Target::parse(rest.substr(0, rest.find('/')), parent.is_socks ? kSocksPort : kHttpPort);
  if (!parent.is_socks && scheme != "http") {
    parent.error_message = "only http:// and socks5:// proxies are supported";
  } else if (!server) {
    parent.error_message = "the proxy URL is not of the form http://USER:PASSWORD@HOST:PORT";
  } else if (parent.is_socks &&
             std::max(parent.user.size(), parent.password.size()) > kMaxSocksCredentialLength) {
    parent.error_message = "the proxy's user name or password is too long for SOCKS";
  } else {
    parent.server = *server;
  }
  return parent;
}

std::string ParentProxy::format_authorization() const {
  return user.empty() && password.empty() ? "" : format_basic_credentials(user, password);
}

Routes::Routes(const Config& config) {
  const auto parse_proxy = [](const std::optional<Setting>& setting,
                              const std::string& prefix) -> std::optional<ParentProxy> {
    if (!setting || trim(setting->text()).empty()) return std::nullopt;
    return ParentProxy::parse(prefix + setting->text(), setting->origin().describe());
  };
  external_http_ = parse_proxy(config.network.find_external_http_proxy(), "http://localhost:");
  external_socks_ = parse_proxy(config.network.find_external_socks_proxy(), "socks5://localhost:");
  http_parent_ = parse_proxy(config.network.find_parent_http_proxy(), "");
  https_parent_ = parse_proxy(config.network.find_parent_https_proxy(), "");
  for (const std::string_view pattern : config.network.list_no_proxy_patterns()) add_no_proxy_entry(pattern);
}

// NO_PROXY has no standard. Accepts the syntax that curl and Go accept and, like them, ignores unparsable
// entries.
void Routes::add_no_proxy_entry(std::string_view text) {
  if (text == "*") return no_proxy_entries_.push_back({});
  if (const auto range = AddressRange::parse(text)) return no_proxy_entries_.push_back({"", range});
  if (text.starts_with("*.")) text.remove_prefix(1);
  if (text.starts_with('.')) text.remove_prefix(1);
  const auto parts = split_port(text);
  if (!parts) return;
  if (const auto host = Host::parse(parts->host)) no_proxy_entries_.push_back({host->name, {}, parts->port});
}

bool Routes::matches_no_proxy(const Target& target) const {
  const Host& host = target.host;
  return std::any_of(no_proxy_entries_.begin(), no_proxy_entries_.end(), [&](const NoProxyEntry& entry) {
    if (entry.port != 0 && entry.port != target.port) return false;
    if (entry.range) return host.address && entry.range->contains(*host.address);
    return entry.name.empty() || host.name == entry.name || host.name.ends_with("." + entry.name);
  });
}

const ParentProxy* Routes::select_parent(const Target& target, TrafficType traffic) const {
  if (target.host.is_local()) return nullptr;
  // An external proxy enforces the policy for unlisted hosts, so NO_PROXY must not bypass it.
  if (external_http_ || external_socks_) {
    return traffic == TrafficType::raw ? select_first_configured(external_socks_, external_http_)
                                       : select_first_configured(external_http_, external_socks_);
  }
  if (matches_no_proxy(target)) return nullptr;
  return select_first_configured(is_plain_http(target, traffic) ? http_parent_ : https_parent_);
}

bool Routes::is_always_direct(const Host& host) const {
  return select_parent({host}, TrafficType::http_request) == nullptr &&
         select_parent({host}, TrafficType::raw) == nullptr;
}

}  // namespace cordon::proxy
