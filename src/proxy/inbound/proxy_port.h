// Serves clients that honour the proxy environment variables: HTTP, CONNECT and SOCKS5 on one port.
#pragma once

#include "proxy/inbound/connection_acceptor.h"
#include "proxy/inbound/virtual_endpoints.h"
#include "proxy/upstream/dialer.h"

namespace cordon::proxy {

Task<> serve_proxy_client(Stream& client, ConnectionAcceptor& acceptor, Dialer& dialer,
                          const VirtualEndpoints& endpoints);

}  // namespace cordon::proxy
