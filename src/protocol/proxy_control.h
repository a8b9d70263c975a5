// The channel between the supervisor and the proxy. The proxy trusts the supervisor. The supervisor does not
// trust the proxy, which parses hostile bytes: it parses each `Target` again, checks each prompt against its
// own policy, and terminates the proxy after a malformed or unexpected message.
#pragma once

#include "ipc/typed_channel.h"
#include "policy/events.h"
#include "protocol/prompt.h"

namespace cordon::proxy_control {

// Only to the TLS proxy, as the first message, before the sandbox is built. The reply is `InterceptionReady`,
// or a `Notice` with the error.
struct PrepareInterception {
  AttachedFd request_file;  // Holds an `InterceptionRequest`.
};

// Sent once, before any of the following messages.
struct Start {
  AttachedFd setup_file;  // Holds a `ProxySetup`.
  AttachedFd broker_channel;
};

// The proxy's sockets inside the sandbox. Not sent for a sandbox in the host's network namespace.
struct Listen {
  AttachedFd proxy_listener;
  AttachedFd transparent_listener;
  AttachedFd dns_socket;
};

struct PublishPort {
  uint16_t port = 0;
  AttachedFd listener;  // Listens on `port` of the host's loopback interface.
};

struct ReplaceRules {
  AttachedFd setup_file;  // Holds a `ProxySetup`, whose host rules apply to new connections.
};

struct HostAnswer {
  HostAccess access;
  PromptAnswer answer = PromptAnswer::unavailable;
};

struct HttpRequestAnswer {
  HttpRequestAccess access;
  PromptAnswer answer = PromptAnswer::unavailable;
};

// The sandbox has exited. The proxy forwards the remaining data, then exits.
struct Finish {};

using ToProxy = std::variant<PrepareInterception, Start, Listen, PublishPort, ReplaceRules, HostAnswer,
                             HttpRequestAnswer, Finish>;

struct InterceptionReady {
  AttachedFd artifacts_file;  // Holds `InterceptionArtifacts`.
};

// An allowed connection whose target or command differs from that of the previous one.
struct HostConnected {
  Target target;
  CommandId command = kUnknownCommand;

  bool operator==(const HostConnected&) const = default;
};

// `name` has been assigned the next synthetic address. See `ProxySetup::assigned_names`.
struct NameAssigned {
  std::string name;
};

// The reply is `HostAnswer`.
struct PromptForHost {
  HostAccess access;
};

// The reply is `HttpRequestAnswer`.
struct PromptForHttpRequest {
  HttpRequestAccess access;
};

// A `Denial` must have `Access::connect`.
using ToSupervisor = std::variant<InterceptionReady, HostConnected, PromptForHost, PromptForHttpRequest,
                                  Denial, Notice, NameAssigned>;

using SupervisorEnd = TypedChannel<ToProxy, ToSupervisor>;
using ProxyEnd = SupervisorEnd::Peer;

}  // namespace cordon::proxy_control
