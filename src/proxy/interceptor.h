// Interface for decrypting a connection. Implemented in src/proxy/tls, which is linked only into
// cordon-inspect.
#pragma once

#include <memory>

#include "base/error.h"
#include "proxy/http/credential_injector.h"
#include "proxy/upstream/dialer.h"

namespace cordon::proxy {

class Interceptor {
 public:
  virtual ~Interceptor() = default;

  // `client.read_buffer` holds the start of a TLS handshake. Installs a cipher on both streams, and returns
  // the secrets that may be sent to the verified server. After a ProxyError, `client` has its cipher and can
  // receive an error reply.
  virtual Task<Secrets> intercept_tls(Stream& client, Upstream& upstream, HostAuthorizer& authorizer) = 0;

  // `is_selected` says whether tlsTerminate covers `target`.
  virtual bool should_inspect(const Target& target, bool is_selected) const = 0;

  // Returns how to have `host` tunnelled instead, as a clause for a message.
  virtual std::string format_exclusion_hint(const Host& host) const = 0;

  // Returns the secrets that the user's own configuration sends to `target` without TLS.
  virtual Secrets get_plain_http_secrets(const Target& target) const = 0;
};

// Replies to `PrepareInterception`. Call first, while files are still readable. Returns null in cordon-proxy.
std::unique_ptr<Interceptor> prepare_interceptor(const proxy_control::ProxyEnd& supervisor);

}  // namespace cordon::proxy
