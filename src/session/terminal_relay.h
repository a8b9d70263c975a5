// Relays data between a session's command and the caller's terminal. A background process with direct access
// to the terminal could read the user's input long after the command has exited.
#pragma once

#include <array>
#include <string>

#include "base/fd.h"
#include "base/poller.h"

namespace cordon {

class TerminalRelay {
 public:
  TerminalRelay();

  // This process's standard streams, with a pipe substituted for each terminal.
  const std::array<int, 3>& streams() const { return streams_; }
  void close_command_fds() { command_fds_ = {}; }

  // Registers the relay's fds. Call before each `Poller::wait`.
  void watch(Poller& poller);

  // Forwards the command's remaining output. Later output of background processes is discarded.
  void drain_output();

 private:
  void read_input();
  void write_input();
  void close_input();
  void forward_output();

  std::array<int, 3> streams_{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  std::array<Fd, 2> command_fds_;
  Fd input_;
  std::string pending_input_;  // Read from the terminal but not yet written to the command.
  Fd output_;
  int terminal_fd_ = -1;
};

}  // namespace cordon
