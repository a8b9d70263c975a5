// Forwards a client's traffic once its destination is known, either as a tunnel or as individual HTTP
// requests.
#pragma once

#include "proxy/http/http_scanner.h"
#include "proxy/upstream/dialer.h"

namespace cordon::proxy {

// Serves a client that treats its socket as a direct connection to `upstream.target`.
Task<> forward_connection(Stream& client, Upstream& upstream, Dialer& dialer);

// Serves a client that sends proxy requests with absolute URLs, each possibly for a different host.
// `first_request` was parsed by `scanner`.
Task<> forward_requests(Stream& client, HttpScanner& scanner, HttpHead first_request, Dialer& dialer);

}  // namespace cordon::proxy
