// A set of processes whose memory and task count the kernel limits.
#pragma once

#include <cstdint>
#include <memory>

namespace cordon {

class ResourceGroup {
 public:
  virtual ~ResourceGroup() = default;

  // The fd through which a command joins the group. It also works inside the sandbox.
  virtual int membership_fd() const = 0;

  virtual bool has_hit_memory_limit() const = 0;
  virtual bool has_hit_task_limit() const = 0;
};

// Returns null if the kernel cannot enforce `memory_limit` and `task_limit` for this user. Zero means
// unlimited. Each backend defines this function.
std::unique_ptr<ResourceGroup> create_resource_group(uint64_t memory_limit, uint64_t task_limit);

}  // namespace cordon
