// The supervisor's handle to init, or on macOS to the monitor process: its channel and its PID.
#pragma once

#include "protocol/sandbox.h"

namespace cordon {

class InitHandle {
 public:
  InitHandle() = default;
  ~InitHandle() { shut_down(); }
  InitHandle(const InitHandle&) = delete;
  InitHandle& operator=(const InitHandle&) = delete;

  // Creates the channel, and returns the end that init must inherit.
  ChannelToSupervisor open_channel();
  void set_pid(pid_t pid) { pid_ = pid; }

  const ChannelToSandbox& channel() const { return channel_; }

  // Throws if init is gone, or if the message reports a failure. Never returns a `Failure`.
  message::ToSupervisor receive_message();
  // Receives init's first message.
  message::SandboxStarted receive_started();
  // Returns true once init has reported that all sandboxed processes have exited.
  bool has_sandbox_ended() const { return has_sandbox_ended_; }

  // Closes the channel, which makes init kill all sandboxed processes and clean up, and waits for init to
  // exit.
  void shut_down();
  // After this call, `shut_down` does not wait.
  void detach() { pid_ = -1; }

 private:
  ChannelToSandbox channel_;
  pid_t pid_ = -1;
  bool has_sandbox_ended_ = false;
};

}  // namespace cordon
