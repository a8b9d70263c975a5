#include "proxy/upstream/dialer.h"

#include "base/format.h"
#include "proxy/io/connect.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"
#include "proxy/relay/relay.h"
#include "proxy/upstream/socks.h"

namespace cordon::proxy {
namespace {

constexpr int kUnauthorized = 401;  // tinyproxy returns this status for a wrong password.
constexpr int kForbidden = 403;
constexpr int kProxyAuthenticationRequired = 407;

Task<> request_http_tunnel(Stream& server, const ParentProxy& parent, const Target& target) {
  HttpHead request;
  request.method = "CONNECT";
  request.fields.emplace_back("Host", target.to_string());
  co_await server.write(rewrite_request(request, target.to_string(), parent.format_authorization()));
  HttpScanner scanner(HttpSide::response);
  const std::optional<HttpHead> response = co_await read_head(server, scanner);
  if (!response) throw ProxyError("the proxy closed the connection", ECONNRESET);
  const int status = response->status;
  if (status == kProxyAuthenticationRequired || status == kUnauthorized) {
    throw ProxyError(format_text("the proxy requires a valid user name and password ({})", status), EIO);
  }
  if (status / 100 != 2) {
    throw ProxyError(format_text("the proxy returned HTTP status {}", status),
                     status == kForbidden ? EACCES : EHOSTUNREACH);
  }
}

}  // namespace

Task<Upstream> Dialer::dial(Target target, TrafficType traffic, Event* authorized) {
  co_await authorizer_.authorize_target(target);
  const ParentProxy* parent = routes_.select_parent(target, traffic);
  // A parent proxy resolves names itself, often names that this machine cannot resolve.
  std::vector<Address> addresses;
  if (parent == nullptr || target.host.address) addresses = co_await resolve_allowed_addresses(target);
  if (authorized != nullptr) authorized->set();

  const bool uses_http_proxy = parent != nullptr && !parent->is_socks && is_plain_http(target, traffic);
  Task<Stream> connecting = parent == nullptr ? connect_to_any_address(std::move(addresses), target.port)
                                              : dial_parent(*parent, target, !uses_http_proxy);
  try {
    Stream stream = co_await connecting;
    Upstream upstream{std::move(stream), target, uses_http_proxy ? parent : nullptr};
    co_return upstream;
  } catch (const Error& failure) {
    const std::string route_description =
        parent != nullptr ? " through the proxy from " + parent->origin : "";
    const std::string message =
        format_text("cannot reach {}{}: {}", target.to_string(), route_description, failure.what());
    if (parent == nullptr) throw ProxyError(message, failure.error_number());
    authorizer_.send_notice(message);
    const bool is_target_error = failure.error_number() == EACCES || failure.error_number() == ECONNREFUSED;
    throw ProxyError(message, is_target_error ? failure.error_number() : EHOSTUNREACH);
  }
}

Task<std::vector<Address>> Dialer::resolve_allowed_addresses(const Target& target) {
  const auto lookup = co_await resolver_.resolve_host(target.host);
  if (lookup->addresses.empty()) {
    throw ProxyError(format_text("cannot resolve {}: {}", target.host.name, lookup->error_message),
                     EHOSTUNREACH);
  }
  std::vector<Address> allowed_addresses;
  std::optional<AccessDecision> first_denial;
  for (const Address& address : lookup->addresses) {
    AccessDecision decision =
        authorizer_.rules().check_address(address, target.port, lookup->local_addresses);
    if (decision.allowed) {
      allowed_addresses.push_back(address);
    } else if (!first_denial) {
      first_denial = std::move(decision);
    }
  }
  if (allowed_addresses.empty()) authorizer_.deny_access(target.to_string(), first_denial.value());
  co_return allowed_addresses;
}

// The user configured `parent`, so its address is not checked against the policy.
Task<Stream> Dialer::dial_parent(const ParentProxy& parent, const Target& target, bool needs_tunnel) {
  if (!parent.error_message.empty()) throw Error(parent.error_message);
  const auto lookup = co_await resolver_.resolve_host(parent.server.host);
  if (lookup->addresses.empty())
    fail("cannot resolve {}: {}", parent.server.host.name, lookup->error_message);
  Stream server = co_await connect_to_any_address(lookup->addresses, parent.server.port);
  if (needs_tunnel) {
    server.set_deadline(kDialTimeout);
    Task<> request = parent.is_socks ? request_socks_tunnel(server, parent, target)
                                     : request_http_tunnel(server, parent, target);
    co_await request;
    server.clear_deadline();
  }
  co_return server;
}

Task<bool> Dialer::is_nonexistent_host(Host host) {
  if (!authorizer_.is_approved(host) || !routes_.is_always_direct(host)) co_return false;
  const auto lookup = co_await resolver_.resolve_host(host);
  co_return lookup->is_nonexistent;
}

}  // namespace cordon::proxy
