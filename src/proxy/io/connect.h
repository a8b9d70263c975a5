// Opens a TCP connection to the first of a host's addresses that accepts.
#pragma once

#include <vector>

#include "net/address.h"
#include "proxy/io/stream.h"

namespace cordon::proxy {

// Tries `addresses` in order, starting the next attempt when the previous one fails or is slow. Throws
// `Error` with the errno.
Task<Stream> connect_to_any_address(std::vector<Address> addresses, uint16_t port);

// Connects `socket`, an existing non-blocking socket, to `address`. Throws `Error` with the errno.
Task<Stream> connect_socket(Fd socket, SocketAddress address);

}  // namespace cordon::proxy
