// The thread that completes deferred work while no syscall is trapped, and when init reports that a command
// has ended. It starts on demand, so a command that defers nothing does not pay for it.
#pragma once

#include <functional>
#include <mutex>

#include "protocol/init.h"

namespace cordon::broker {

// Must live until the broker process exits.
class FlushThread {
 public:
  // Each callback runs with the broker's mutex held.
  struct Callbacks {
    std::function<void()> finish_due_work;  // After each wakeup or timeout.
    std::function<void(const CommandIds& running_commands)> flush_ended_commands;
    std::function<int()> get_timeout_ms;  // As for poll(2).
  };

  FlushThread(const ChannelToInit& init, std::mutex& broker_mutex, Callbacks callbacks)
      : init_(init), broker_mutex_(broker_mutex), callbacks_(std::move(callbacks)) {}

  // Starts the thread unless it is running. Init then requests a flush whenever a command ends.
  void start();
  void wake_up() const;

 private:
  void run_loop(const FlushChannel::Peer& init) const;

  const ChannelToInit& init_;
  std::mutex& broker_mutex_;
  Callbacks callbacks_;
  Fd wakeup_fd_;
};

}  // namespace cordon::broker
