// The monitor process is the macOS counterpart of init. It runs outside the sandbox, and survives a killed
// supervisor to clean up.
#pragma once

#include <string>

#include "policy/policy.h"
#include "protocol/zygote.h"
#include "sandbox/command.h"

namespace cordon {

// The fds of cordon-inside, the program that sandbox-exec starts.
enum InsideFd { kStartChannel = 3, kMonitorChannel, kProgramFile, kInsideFdEnd };

struct MonitorConfig {
  const Policy& policy;
  const Command& command;
  std::string sandbox_tag;
  std::string profile;
  Fd program;
  ChannelToSupervisor supervisor;
  StartChannel::Peer start;
};

// Call in a new process, with all signals blocked.
[[noreturn]] void run_monitor(MonitorConfig& config);

}  // namespace cordon
