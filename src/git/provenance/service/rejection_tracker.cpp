#include "git/provenance/service/rejection_tracker.h"

#include <sys/file.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/linux/broker_lock.h"
#include "base/paths.h"
#include "git/format/history_files.h"
#include "git/provenance/service/work_tree_state.h"

namespace cordon::provenance {
namespace {

// How long a record is retained when its repository no longer exists, in case the repository was only moved.
constexpr time_t kOrphanLifetimeSeconds = 30L * 24 * 3600;

void relocate_to_worktree(RejectedUpdate& update, const std::string& worktree) {
  update.path = join_path(worktree, get_path_in_worktree(update));
  update.worktree = worktree;
}

// Returns whether setting the ref at `ref_path` to `id` is a commit, an amend or a stash, rather than a move
// of HEAD to an existing commit.
bool is_new_commit(WorktreeState& state, const RejectedUpdate& update, const std::string& ref_path,
                   const std::string& id) {
  if (ref_path != update.common_directory + "/refs/stash" && ref_path != state.get_head().ref_path)
    return false;
  const std::string& head_id = state.get_head().id;
  const auto commit = state.get_reader().read_commit(id, "");
  const auto head = state.get_reader().read_commit(head_id, "");
  return commit && head && id != head_id &&
         (std::ranges::contains(commit->parents, head_id) || commit->parents == head->parents);
}

std::optional<RejectionTracker::CommitCheck> check_commit(std::span<const RejectedUpdate> updates,
                                                          const std::string& ref_path,
                                                          const std::string& id) {
  const RejectedUpdate& first = updates.front();
  if (!is_within(ref_path, first.common_directory) || !get_file_status(first.git_directory))
    return std::nullopt;
  WorktreeState state(first);
  if (!is_new_commit(state, first, ref_path, id)) return std::nullopt;
  std::optional<RejectionTracker::CommitCheck> check;
  for (const RejectedUpdate& update : updates) {
    if (update.is_omitted || !state.is_pending(update)) continue;
    const auto commit = state.get_reader().read_commit(id, get_path_in_worktree(update));
    check = {!commit || std::ranges::contains(update.old_versions, commit->version), update};
    if (check->would_undo) break;
  }
  return check;
}

}  // namespace

void RejectionTracker::add(RejectedUpdate update) {
  marked_directories_.insert(update.git_directory);
  const std::string path = update.path;
  unsaved_.insert_or_assign(path, std::move(update));
}

void RejectionTracker::withdraw(const std::string& path) {
  unsaved_.insert_or_assign(path, std::nullopt);
}

RejectionTracker::Updates RejectionTracker::merge_unsaved(Updates updates) const {
  auto changes = unsaved_;
  for (RejectedUpdate& update : updates) {
    auto change = changes.extract(update.path);
    if (!change) continue;
    update.old_versions.clear();
    if (!change.mapped()) continue;
    change.mapped()->is_marked = update.is_marked;
    update = std::move(*change.mapped());
  }
  for (auto& [path, update] : changes) {
    if (update) updates.push_back(std::move(*update));
  }
  // `git worktree move` writes the worktree's new path to `gitdir` in its git directory.
  for (RejectedUpdate& update : updates) {
    const bool is_linked = update.git_directory != update.common_directory;
    if (const auto worktree = is_linked ? find_linked_worktree(update.git_directory) : std::nullopt)
      relocate_to_worktree(update, *worktree);
  }
  std::ranges::stable_sort(updates, {}, &RejectedUpdate::git_directory);
  return updates;
}

void RejectionTracker::edit_list(const std::function<void(Updates&)>& edit) {
  create_directories(state_directory_, 0700);
  const std::string lock_path = get_rejected_updates_path(state_directory_) + ".lock";
  const Fd lock(
      check_syscall(open(lock_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0200), "open", lock_path));
  check_syscall(TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)), "lock", lock_path);
  const Updates stored = load_rejected_updates(state_directory_);
  Updates updates = merge_unsaved(stored);
  edit(updates);
  if (updates != stored) save_rejected_updates(state_directory_, updates);
  unsaved_.clear();
}

void RejectionTracker::relocate(const Repository& repository) {
  const std::string identity = read_directory_identity(repository.git_directory);
  edit_list([&](Updates& updates) {
    for (RejectedUpdate& update : updates) {
      if (update.git_directory_identity != identity) continue;
      relocate_to_worktree(update, repository.worktree);
      update.git_directory = repository.git_directory;
      update.common_directory = repository.common_directory;
    }
  });
}

void RejectionTracker::apply_marking(Updates& updates, const std::string& git_directory, Marking marking) {
  const auto selected = std::ranges::equal_range(updates, git_directory, {}, &RejectedUpdate::git_directory);
  if (selected.empty()) return;
  if (!broker_lock_) broker_lock_ = BrokerLock::open_file(state_directory_);
  try {
    apply_marks(selected, marking, broker_lock_);
  } catch (const Error&) {
    // The marks only avoid a denial; `check_ref` enforces the guarantee without them.
  }
}

void RejectionTracker::mark(const std::string& git_directory) {
  const Updates current = merge_unsaved(load_rejected_updates(state_directory_));
  if (!std::ranges::contains(current, git_directory, &RejectedUpdate::git_directory)) return;
  marked_directories_.insert(git_directory);
  edit_list([&](Updates& updates) { apply_marking(updates, git_directory, Marking::on); });
}

void RejectionTracker::unmark_all() {
  if (marked_directories_.empty()) return save();
  edit_list([&](Updates& updates) {
    for (const std::string& directory : marked_directories_) apply_marking(updates, directory, Marking::off);
    std::erase_if(updates, [&](const RejectedUpdate& update) {
      const bool is_visited = marked_directories_.contains(update.git_directory);
      if (!might_exist(update.git_directory))
        return is_visited || update.time + kOrphanLifetimeSeconds < time(nullptr);
      return is_visited && update.old_versions.empty() && !update.is_marked;
    });
  });
  marked_directories_.clear();
}

void RejectionTracker::save() {
  const bool has_additions =
      std::ranges::any_of(unsaved_, [](const auto& entry) { return entry.second.has_value(); });
  if (has_additions || (!unsaved_.empty() && !load_rejected_updates(state_directory_).empty()))
    edit_list([](Updates&) {});
  unsaved_.clear();
}

std::optional<RejectionTracker::CommitCheck> RejectionTracker::check_ref(const std::string& ref_path,
                                                                         std::string_view text) {
  const std::string id(parse_ref_id(text).value_or(""));
  std::optional<CommitCheck> check;
  if (id.empty()) return check;
  // The list file is replaced atomically, so reading it needs no lock.
  const Updates updates = merge_unsaved(load_rejected_updates(state_directory_));
  for (auto first = updates.begin(); first != updates.end() && !check;) {
    const auto last =
        std::ranges::upper_bound(updates, first->git_directory, {}, &RejectedUpdate::git_directory);
    check = check_commit({first, last}, ref_path, id);
    first = last;
  }
  return check;
}

}  // namespace cordon::provenance
