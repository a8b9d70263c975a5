// Remembers the protected files that git has unlinked. Git believes that they are gone, although the broker
// has deferred or rejected the removal, or may have to undo it.
#pragma once

#include <map>
#include <string>

#include "base/fd.h"
#include "policy/events.h"

namespace cordon::broker {

class RemovedFiles {
 public:
  void mark_removed(const std::string& path, CommandId command) { removed_paths_.emplace(path, command); }
  void mark_recreated(const std::string& path) { removed_paths_.erase(path); }
  bool is_logically_removed(const std::string& path) const { return removed_paths_.contains(path); }

  // If every remaining entry of `directory` is logically removed, marks `directory` as logically removed too
  // and returns true.
  bool try_mark_directory_removed(const std::string& directory, CommandId command);

  // `git apply` unlinks all its files before it writes any. The saved `copy` is restored if the new version
  // is rejected.
  void save_copy(const std::string& path, pid_t thread, Fd copy);
  Fd take_copy(const std::string& path, pid_t thread);  // Returns an empty Fd if no copy was saved.

  void forget_ended_commands(const CommandIds& running_commands);

 private:
  std::map<std::string, CommandId> removed_paths_;
  std::map<std::pair<std::string, pid_t>, Fd> saved_copies_;
};

}  // namespace cordon::broker
