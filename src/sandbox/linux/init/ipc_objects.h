// Tracks System V IPC objects, which outlive their processes, so that init can remove them if the sandbox has
// no IPC namespace.
#pragma once

#include <set>
#include <utility>

#include "protocol/ipc_kind.h"

namespace cordon {

class IpcObjects {
 public:
  void add(IpcKind kind, int id) { objects_.emplace(kind, id); }
  void forget(IpcKind kind, int id) { objects_.erase({kind, id}); }
  void remove_all();

 private:
  std::set<std::pair<IpcKind, int>> objects_;
};

}  // namespace cordon
