// Tracks, signals and reaps init's descendants: the broker, the command, and the command's orphans.
#pragma once

#include "base/linux/sandbox_pids.h"
#include "protocol/init.h"
#include "sandbox/linux/launch_plan.h"

namespace cordon {

class InitChildren {
 public:
  InitChildren(const LaunchPlan& plan, const ChannelToSupervisor& supervisor)
      : plan_(plan), supervisor_(supervisor) {}

  void set_broker(pid_t pid) { broker_pid_ = pid; }
  // Only without namespaces. In a PID namespace, the command's PID is a constant.
  void set_command(message::CommandStarted started);

  // Tells the supervisor where to find the sandbox's processes.
  void send_process_info() const;

  // Reaps without blocking. Throws if the broker has failed while the command runs.
  void reap();
  // Keeps the status of an exit, and forwards a stop or continuation to the supervisor.
  void record_command_status(int wait_status);
  // The command's wait status, once it has exited.
  const std::optional<int>& command_status() const { return command_status_; }

  void signal_command(int signal_number) const;
  // Returns when init has no children.
  void kill_all() const;

 private:
  const LaunchPlan& plan_;
  const ChannelToSupervisor& supervisor_;
  pid_t broker_pid_ = 0;
  pid_t command_pid_ = kCommandPid;
  // Kept open so that trapped syscalls block until their process is killed, instead of failing, after the
  // broker exits.
  Fd listener_;
  std::optional<int> command_status_;
};

}  // namespace cordon
