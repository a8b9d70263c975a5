// Asks init to mount a package cache overlay when a syscall's path first indicates that the cache's tool is
// in use.
#pragma once

#include <string_view>
#include <vector>

#include "broker/core/resolved_path.h"
#include "broker/transport/syscall.h"
#include "protocol/init.h"
#include "tools/cache_layer.h"

namespace cordon::broker {

class LazyMountTrigger {
 public:
  LazyMountTrigger(const std::vector<CacheLayer>& layers, const ChannelToInit& init)
      : layers_(layers), init_(init), is_triggered_(layers.size()) {}

  // Returns true if the mounts have changed, in which case `path` must be resolved again.
  bool mount_if_triggered(std::string_view path);

  // Returns true if `resolved` is in a cache's read-only mount, which a directory fd or a working directory
  // from before the overlay still refers to.
  bool is_on_covered_mount(const ResolvedPath& resolved) const;

  // The kernel would not find the syscall's new entry through such an fd. So the first function records the
  // calling thread's `dir_fd`, and the second, called before the reply, replaces it with the same directory
  // in the overlay.
  void record_covered_fd(int dir_fd) { covered_fds_.push_back(dir_fd); }
  void replace_covered_fds(const Syscall& call);

 private:
  const std::vector<CacheLayer>& layers_;
  const ChannelToInit& init_;
  std::vector<bool> is_triggered_;
  std::vector<std::string_view> mounted_caches_;
  std::vector<int> covered_fds_;
};

}  // namespace cordon::broker
