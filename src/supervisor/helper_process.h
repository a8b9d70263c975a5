// A running helper program and the supervisor's end of the channel to it.
#pragma once

#include <sys/wait.h>

#include <csignal>
#include <utility>

#include "base/installation.h"
#include "base/spawn.h"

namespace cordon {

// `ChannelEnd` is a `TypedChannel`. The destructor kills and reaps the process.
template <typename ChannelEnd>
class HelperProcess {
 public:
  // The helper `name` runs in a separate process session, so that the terminal's signals reach only the
  // command. Throws an `Error` if it cannot be started.
  explicit HelperProcess(std::string_view name) {
    auto [supervisor_end, helper_end] = ChannelEnd::make_pair();
    pid_ = spawn_detached({get_helper_path(name)}, {}, {helper_end.fd()});
    channel_ = std::move(supervisor_end);
  }
  HelperProcess(HelperProcess&& other) noexcept
      : pid_(std::exchange(other.pid_, 0)), channel_(std::move(other.channel_)) {}
  ~HelperProcess() { terminate(); }

  const ChannelEnd& channel() const { return channel_; }

  // Kills and reaps the process, and returns its wait status. The signal does not change the status of a
  // process that has already exited.
  int terminate() {
    if (pid_ == 0) return status_;
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), &status_, 0);
    return status_;
  }

 private:
  pid_t pid_ = 0;
  int status_ = 0;
  ChannelEnd channel_;
};

}  // namespace cordon
