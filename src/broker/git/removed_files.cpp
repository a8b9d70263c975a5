#include "broker/git/removed_files.h"

#include <algorithm>

#include "base/files.h"
#include "base/paths.h"

namespace cordon::broker {
namespace {

constexpr size_t kMaxSavedCopies = 256;

}  // namespace

bool RemovedFiles::try_mark_directory_removed(const std::string& directory, CommandId command) {
  const auto next = removed_paths_.upper_bound(directory + "/");
  if (next == removed_paths_.end() || !is_below(next->first, directory) ||
      !std::ranges::all_of(list_directory(directory), [&](const DirectoryEntry& entry) {
        return is_logically_removed(join_path(directory, entry.name));
      })) {
    return false;
  }
  mark_removed(directory, command);
  return true;
}

void RemovedFiles::save_copy(const std::string& path, pid_t thread, Fd copy) {
  std::erase_if(saved_copies_, [&](const auto& item) {
    return saved_copies_.size() >= kMaxSavedCopies && item.first.second != thread;
  });
  if (saved_copies_.size() < kMaxSavedCopies) saved_copies_.insert_or_assign({path, thread}, std::move(copy));
}

Fd RemovedFiles::take_copy(const std::string& path, pid_t thread) {
  auto entry = saved_copies_.extract({path, thread});
  return entry ? std::move(entry.mapped()) : Fd();
}

void RemovedFiles::forget_ended_commands(const CommandIds& running_commands) {
  std::erase_if(removed_paths_, [&](const auto& removal) {
    return !std::ranges::contains(running_commands, removal.second);
  });
  if (running_commands.empty()) saved_copies_.clear();
}

}  // namespace cordon::broker
