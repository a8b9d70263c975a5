// A cgroup with resource limits, on hosts that delegate a cgroup subtree to this user.
#pragma once

#include <cstdint>
#include <string>

#include "base/fd.h"
#include "sandbox/resource_group.h"

namespace cordon {

class ControlGroup final : public ResourceGroup {
 public:
  explicit ControlGroup(std::string directory) : directory_(std::move(directory)) {}
  ControlGroup(const ControlGroup&) = delete;
  ~ControlGroup() override;

  // Writes the limits to the control files and opens cgroup.procs. Returns false if one cannot be set.
  bool configure(uint64_t memory_limit, uint64_t task_limit);

  // The cgroup.procs fd for `join_control_group`.
  int membership_fd() const override { return procs_fd_.get(); }

  bool has_hit_memory_limit() const override { return read_event_count("memory.events", "oom_kill") > 0; }
  bool has_hit_task_limit() const override { return read_event_count("pids.events", "max") > 0; }

 private:
  bool write_value(const char* file, uint64_t value) const;
  unsigned long read_event_count(const char* file, std::string_view event) const;

  std::string directory_;
  Fd procs_fd_;
};

// Moves the calling process into the cgroup of `procs_fd`. Returns false and sets errno on failure.
bool join_control_group(int procs_fd);

}  // namespace cordon
