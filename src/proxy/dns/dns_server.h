// The sandbox's DNS server. Forwards no query: each reachable name is assigned a synthetic address.
#pragma once

#include "proxy/dns/synthetic_addresses.h"
#include "proxy/io/stream.h"
#include "proxy/upstream/dialer.h"

namespace cordon::proxy {

Detached serve_dns(Fd socket, SyntheticNames& names, Dialer& dialer);

// Serves one DNS-over-TCP connection.
Task<> serve_dns_client(Stream& client, SyntheticNames& names, Dialer& dialer);

}  // namespace cordon::proxy
