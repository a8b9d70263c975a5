// The only path to the external network: authorizes a target, resolves its name once, checks the addresses
// and connects to those same addresses.
#pragma once

#include "proxy/host_authorizer.h"
#include "proxy/io/stream.h"
#include "proxy/upstream/resolver.h"
#include "proxy/upstream/routes.h"

namespace cordon::proxy {

struct Upstream {
  Stream stream;
  Target target;
  // Non-null if `stream` is connected not to `target` but to this HTTP proxy, which expects requests with
  // absolute URLs.
  const ParentProxy* http_proxy = nullptr;
};

class Interceptor;

class Dialer {
 public:
  Dialer(const Config& config, HostAuthorizer& authorizer) : authorizer_(authorizer), routes_(config) {}

  // Throws ProxyError. Sets `authorized`, if non-null, once `target` has passed all checks and only the
  // connect remains.
  Task<Upstream> dial(Target target, TrafficType traffic, Event* authorized = nullptr);

  // Returns whether `host` is known not to exist. Never resolves a name that is not approved.
  Task<bool> is_nonexistent_host(Host host);

  HostAuthorizer& authorizer() { return authorizer_; }

  Interceptor* interceptor = nullptr;  // Null unless TLS inspection is enabled.

 private:
  Task<std::vector<Address>> resolve_allowed_addresses(const Target& target);
  Task<Stream> dial_parent(const ParentProxy& parent, const Target& target, bool needs_tunnel);

  HostAuthorizer& authorizer_;
  Routes routes_;
  Resolver resolver_;
};

}  // namespace cordon::proxy
