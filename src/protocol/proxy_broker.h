// The channel between the broker and the proxy. The proxy trusts the broker. The broker does not trust the
// proxy, which parses hostile bytes: it accepts only a valid `DialResult` for a connect that is pending, and
// shuts the channel down after a malformed message.
#pragma once

#include "ipc/typed_channel.h"
#include "net/address.h"
#include "policy/events.h"

namespace cordon::proxy_broker {

// The command called connect(2). The reply is `DialResult`.
struct Dial {
  uint64_t request_id = 0;
  Address address;
  uint16_t port = 0;
  bool is_blocking = false;
  CommandId command = kUnknownCommand;
};

// Replaces the proxy's listeners for a sandbox in the host's network namespace.
struct Connection {
  AttachedFd socket;  // Connected to a socket of the command.
  uint16_t port = 0;  // The port of the listener that would have accepted `socket`.
  uint32_t virtual_endpoint = 0;
  CommandId command = kUnknownCommand;
};

// Each socket has its own message, because the kernel discards an fd that exceeds the receiver's
// RLIMIT_NOFILE, and the message is lost with it. `EndOfSockets` always arrives.
struct SandboxSocket {
  AttachedFd socket;  // An unconnected TCP socket in the sandbox's network namespace.
  uint16_t port = 0;  // The loopback port to connect it to.
};
struct EndOfSockets {};

using ToProxy = std::variant<Dial, Connection, SandboxSocket, EndOfSockets>;

struct DialResult {
  uint64_t request_id = 0;
  int error = 0;                  // 0, or a result of `to_connect_errno`.
  uint32_t virtual_endpoint = 0;  // If `error` is 0, the IPv4 address to connect the command's socket to.

  bool is_valid() const;
};

// The reply is a `SandboxSocket` for each address family that may serve the port, then `EndOfSockets`.
struct RequestSockets {
  uint16_t published_port = 0;
};

// From the supervisor, which holds a copy of the proxy's end for a restart. No `Dial` from before
// `steady_time_ns`, a time of std::chrono::steady_clock, will be answered.
struct ProxyExited {
  int64_t steady_time_ns = 0;
};

using ToBroker = std::variant<DialResult, RequestSockets, ProxyExited>;

using BrokerEnd = TypedChannel<ToProxy, ToBroker>;
using ProxyEnd = BrokerEnd::Peer;

// Maps `error` to an errno that callers of connect(2) expect.
int to_connect_errno(int error);

}  // namespace cordon::proxy_broker
