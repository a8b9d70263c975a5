// Starts a session's commands through its zygote, and follows each through its subreaper.
#pragma once

#include <array>
#include <optional>

#include "sandbox/backend.h"

namespace cordon {

// A handle to one command of a session.
class Job {
 public:
  explicit Job(ChannelToSubreaper channel) : channel_(std::move(channel)) {}

  int event_fd() const { return channel_.fd(); }
  bool has_event() const { return channel_.is_ready(); }

  // Returns the wait status once the command has exited. Throws if the command failed to start or its
  // subreaper was killed.
  std::optional<int> receive_status();

  void send_signal(int signal_number) const;

  // The ancestor of every process that the command starts. 0 until `receive_status` has received it.
  pid_t subreaper_pid() const { return subreaper_pid_; }
  void wait_for_subreaper();  // Throws on timeout.
  // Valid after the command exits: whether any of its descendants is still running.
  bool has_remaining_processes() const { return has_remaining_processes_; }

 private:
  ChannelToSubreaper channel_;
  pid_t subreaper_pid_ = 0;
  bool has_remaining_processes_ = false;
};

class CommandSpawner {
 public:
  CommandSpawner(const Policy& policy, const LaunchedSandbox& sandbox) : policy_(policy), sandbox_(sandbox) {}

  // `program.environment` is the caller's unfiltered environment, including secrets. `control_group` is a
  // `ResourceGroup::membership_fd`, or -1.
  Job spawn_command(Program program, const std::array<int, 3>& streams,
                    const std::vector<PassedFd>& passed_fds, int control_group) const;

 private:
  const Policy& policy_;
  const LaunchedSandbox& sandbox_;
};

}  // namespace cordon
