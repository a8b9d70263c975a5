// Opens the proxy's listening sockets, inside the sandbox or on the host.
#pragma once

#include "base/fd.h"
#include "net/address.h"

namespace cordon {

// Returns a bound, non-blocking socket, which also listens if `type` is SOCK_STREAM. Returns an invalid Fd,
// with errno set, on failure.
Fd open_listening_socket(int type, const Address& address, uint16_t port);

// Returns false on platforms where a sandboxed server listens directly on the host's port.
bool should_relay_published_ports();

}  // namespace cordon
