// The sandbox parameters that the broker needs.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "policy/policy.h"
#include "protocol/tls_proxy.h"
#include "seccomp/isolation_mode.h"
#include "tools/cache_layer.h"

namespace cordon::broker {

// The references must outlive the broker.
struct LaunchDescription {
  const Policy& policy;
  IsolationMode mode;
  bool is_session;        // The first confined process is a zygote that forks each command.
  pid_t host_session_id;  // The session ID of the process that started cordon. Set only without namespaces.
  const std::string& terminal;     // The host path of cordon's terminal, if a standard stream is a terminal.
  const Strings& writable_mounts;  // Directories, none nested in another.
  const Strings& devices;          // Granted paths under /dev.
  const std::vector<CacheLayer>& cache_layers;
  const InterceptionArtifacts* interception_artifacts;  // Null unless TLS is inspected.
  const Strings* undo_exemptions;                       // See `Command::undo_exemptions`.
};

}  // namespace cordon::broker
