#include "sandbox/backend.h"

namespace cordon {

StartChannel::Peer LaunchedSandbox::open_start_channel() {
  auto [supervisor_end, command_end] = StartChannel::make_pair();
  start = std::move(supervisor_end);
  return std::move(command_end);
}

void LaunchedSandbox::receive_process_info() {
  message::SandboxStarted started = init.receive_started();
  processes = started.processes.take();
  root_pid = started.root_pid;
  command_pid = started.command_pid;
}

}  // namespace cordon
