// The single source of decisions about reads, writes and connections. Immutable, and performs no I/O.
#pragma once

#include <utility>

#include "policy/env/variable_rules.h"
#include "policy/fs/file_rules.h"
#include "policy/host_paths.h"
#include "policy/net/host_rules.h"
#include "policy/net/unix_socket_rules.h"
#include "settings/config/config.h"

namespace cordon {

struct Policy {
  Policy(Settings initial_settings, HostPaths initial_host_paths)
      : settings(std::move(initial_settings)),
        host_paths(std::move(initial_host_paths)),
        files(settings, host_paths),
        hosts(settings),
        unix_sockets(settings),
        variables(settings) {}

  Config config() const { return settings; }

  Settings settings;
  HostPaths host_paths;
  FileRules files;
  HostRules hosts;
  UnixSocketRules unix_sockets;
  VariableRules variables;
};

}  // namespace cordon
