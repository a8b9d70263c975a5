// SOCKS5 (RFC 1928 and 1929): the server side for the sandbox, and the client side for a parent proxy.
#pragma once

#include <string>

#include "net/host_name.h"
#include "proxy/io/stream.h"
#include "proxy/upstream/routes.h"

namespace cordon::proxy {

inline constexpr char kSocksVersion = 5;

// Performs method negotiation with `client` and returns the requested target. Throws ProxyError.
Task<Target> read_socks_request(Stream& client);

// Returns a success reply if `error` is 0, else the reply whose code best matches that errno.
std::string format_socks_reply(int error);

// Asks `parent`, over `server`, to connect to `target`. Throws ProxyError.
Task<> request_socks_tunnel(Stream& server, const ParentProxy& parent, const Target& target);

}  // namespace cordon::proxy
