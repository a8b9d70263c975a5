// The channel between the supervisor and an SSH agent filter. The filter trusts the supervisor. The filter
// parses the command's bytes, so the supervisor parses each `KeyUse` again, attributes each denial itself,
// and terminates the filter after a malformed message.
#pragma once

#include "ipc/typed_channel.h"
#include "net/host_name.h"
#include "policy/events.h"
#include "policy/net/ssh_key_use.h"

namespace cordon::ssh {

struct FilterConfig {
  std::string state_directory;
  std::string agent_path;  // The socket of the user's agent.
  Strings hidden_key_files;
  Strings readable_key_files;
  Strings known_hosts_files;
};

// The first message.
struct Serve {
  AttachedFd client;
  FilterConfig config;
};

struct ConnectedTargets {
  std::vector<Target> targets;  // The most likely SSH server comes first.
};

struct KeyUseDecision {
  bool is_allowed = false;
};

using ToFilter = std::variant<Serve, ConnectedTargets, KeyUseDecision>;

// The reply is `ConnectedTargets`.
struct ListConnectedTargets {};

// The reply is `KeyUseDecision`.
struct AuthorizeKeyUse {
  KeyUse use;
};

using ToSupervisor = std::variant<ListConnectedTargets, AuthorizeKeyUse, Denial>;

using SupervisorEnd = TypedChannel<ToFilter, ToSupervisor>;
using FilterEnd = SupervisorEnd::Peer;

}  // namespace cordon::ssh
