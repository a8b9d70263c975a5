// Enforces one command's resource limits. The memory and process limits use a cgroup if one is available.
// Otherwise usage is sampled, since RLIMIT_AS breaks Node, Java and Go, and RLIMIT_NPROC does not apply to
// root.
#pragma once

#include <chrono>
#include <memory>

#include "base/process_tree.h"
#include "sandbox/resource_group.h"
#include "supervisor/limits.h"

namespace cordon {

class LimitEnforcer {
 public:
  explicit LimitEnforcer(const Limits& limits);

  int control_group_fd() const { return group_ ? group_->membership_fd() : -1; }

  // Returns the milliseconds until `enforce_limits` is due, as a poll timeout (-1 for none).
  int get_poll_timeout() const;

  // Returns true if it has killed `tree`.
  bool enforce_limits(const ProcessTree& tree);

  // Once true, no process of the tree may outlive the command.
  bool was_exceeded() const { return !violation_notice_.empty(); }

  // Returns the lines for the report. Call after the command has exited.
  Strings get_notices() const;
  int adjust_wait_status(int command_status) const;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  std::string format_memory_notice() const;
  std::string format_process_notice() const;

  Limits limits_;
  std::unique_ptr<ResourceGroup> group_;
  Clock::time_point deadline_ = kNever;
  Clock::time_point next_sample_ = kNever;
  std::string violation_notice_;
  bool has_timed_out_ = false;
};

}  // namespace cordon
