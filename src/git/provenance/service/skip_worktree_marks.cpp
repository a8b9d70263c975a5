#include "git/provenance/service/skip_worktree_marks.h"

#include <chrono>
#include <map>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/linux/broker_lock.h"
#include "git/format/index.h"
#include "git/format/layout.h"
#include "git/provenance/service/object_database.h"
#include "git/provenance/service/work_tree_state.h"

namespace cordon::provenance {
namespace {

constexpr int kMaxLockAttempts = 50;
constexpr std::chrono::milliseconds kLockRetryDelay{10};

struct Mark {
  RejectedUpdate* update;
  bool is_pending;
  bool is_requested;
  bool is_set = false;  // cordon has set the mark in the new index.
};

using Marks = std::map<std::string, Mark, std::less<>>;  // Keyed by path relative to the worktree.

void edit_entry(EditableIndexEntry& entry, Mark& mark) {
  const bool is_marked_by_user = entry.is_skipped && !mark.update->is_marked;
  if (entry.is_conflicted || is_marked_by_user) return;
  mark.is_set = mark.is_requested;
  if (mark.is_requested) {
    // With the old file's stat data in the entry, git also lets a later checkout replace that file.
    if (!mark.update->is_omitted) entry.new_status = get_file_status(mark.update->path);
  } else if (mark.update->is_marked) {
    entry.new_status.emplace();
  }
  entry.is_skipped = mark.is_requested;
}

// Returns false if the index is locked or was modified concurrently.
bool try_update_index(const Fd& git_directory, Marks& marks, const Fd& broker_lock) {
  struct stat status{};
  const std::string index = read_git_file(git_directory, "index", status).value_or("");
  for (auto& [name, mark] : marks) mark.is_set = false;
  const auto edited = edit_index(index, read_object_id_size(git_directory), [&](EditableIndexEntry& entry) {
    if (const auto found = marks.find(entry.name); found != marks.end()) edit_entry(entry, found->second);
  });
  if (!edited) return true;

  // No sandboxed command may open the new index for writing while it has a temporary name.
  const BrokerLock lock(broker_lock, BrokerLock::Mode::exclusive);
  if (!open_no_symlinks(git_directory.get(), "index.lock", O_WRONLY | O_CREAT | O_EXCL, 0600)) return false;
  const auto unlock = [&] { unlinkat(git_directory.get(), "index.lock", 0); };
  try {
    const bool is_current = read_git_file(git_directory, "index", status) == index;
    if (is_current) replace_file_preserving_metadata("index", *edited, status, git_directory.get());
    unlock();
    return is_current;
  } catch (const Error&) {
    unlock();
    throw;
  }
}

// A file whose removal was rejected has no index entry to mark, so it is listed in info/exclude instead.
void update_excludes(WorktreeState& state, const Marks& marks, const Fd& broker_lock) {
  struct stat status{};
  const Fd& common_directory = state.get_common_directory();
  const std::string original = read_git_file(common_directory, "info/exclude", status).value_or("");
  std::string text = original;
  for (const auto& [name, mark] : marks) {
    const std::string block =
        "\n# cordon ignores this file while a command runs, since its removal was rejected.\n/" +
        escape_for_gitignore(name) + "\n";
    const bool is_requested = mark.is_requested && !mark.update->is_omitted &&
                              state.get_index_version(*mark.update) == kAbsentVersion;
    const size_t position = text.find(block);
    if (is_requested && position == std::string::npos) text += block;
    if (!is_requested && position != std::string::npos) text.erase(position, block.size());
  }
  if (text == original) return;
  const BrokerLock lock(broker_lock, BrokerLock::Mode::exclusive);
  mkdirat(common_directory.get(), "info", 0755);
  const Fd info = open_no_symlinks(common_directory.get(), "info", O_PATH | O_DIRECTORY);
  replace_file("exclude", text, 0644, check_syscall(info.get(), "open git's info directory"));
}

}  // namespace

void apply_marks(std::span<RejectedUpdate> updates, Marking marking, const Fd& broker_lock) {
  WorktreeState state(updates.front());
  // Git in another sandbox may have had an update rejected and not yet written the index.
  const bool is_git_running = might_exist("index.lock", state.get_git_directory().get());
  Marks marks;
  for (RejectedUpdate& update : updates) {
    const bool is_pending = update.is_omitted || state.is_pending(update);
    marks.emplace(get_path_in_worktree(update),
                  Mark{&update, is_pending, update.is_omitted || (is_pending && marking == Marking::on)});
  }
  update_excludes(state, marks, broker_lock);
  for (int attempt = 0; !try_update_index(state.get_git_directory(), marks, broker_lock); ++attempt) {
    if (attempt == kMaxLockAttempts) return;
    std::this_thread::sleep_for(kLockRetryDelay);
  }
  for (auto& [name, mark] : marks) {
    mark.update->is_marked = mark.is_set && marking == Marking::on;
    const bool is_finished =
        mark.update->is_omitted ? marking == Marking::off : !mark.is_pending && !is_git_running;
    if (is_finished) mark.update->old_versions.clear();
  }
}

}  // namespace cordon::provenance
