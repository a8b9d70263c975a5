// Maps the source address of a proxy client to the ID of the session command that owns the socket.
#pragma once

#include "net/address.h"
#include "policy/events.h"
#include "protocol/sandbox_addresses.h"

namespace cordon::proxy {

inline CommandId get_client_command_id(const SocketAddress& client) {
  const Address address = client.address();
  const bool is_tagged =
      address.is_v4() && (address.v4() & network::kCommandMask) == network::kCommandNetwork;
  return is_tagged ? static_cast<CommandId>(address.v4() & ~network::kCommandMask) : kUnknownCommand;
}

}  // namespace cordon::proxy
