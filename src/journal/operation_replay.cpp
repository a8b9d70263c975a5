#include "journal/operation_replay.h"

#include "base/file_state.h"
#include "base/files.h"
#include "base/linux/file_copy.h"
#include "base/paths.h"
#include "journal/changes.h"
#include "journal/file_states.h"
#include "journal/layout.h"
#include "journal/path_tree.h"
#include "journal/project_journal.h"

namespace cordon::journal {
namespace {

// Above this size, an unchanged ctime is taken as proof of unchanged bytes.
constexpr uint64_t kMaxComparedSize = 1 << 20;
// A command can make huge sparse files for free. Beyond this total, a file counts as changed unread.
constexpr uint64_t kMaxReadBytes = 256 << 20;
// How long after its last trapped syscall a process that nobody waits for is assumed to have written to its
// open files.
constexpr int64_t kActivityMarginNs = 2'000'000'000;

class Replay {
 public:
  Replay(const Fd& segment, const std::set<std::string>& blob_names, PathClassifier classifier)
      : segment_(segment), blob_names_(blob_names), classifier_(std::move(classifier)) {}

  void apply_operations(std::vector<Operation>& operations, bool was_killed) {
    for (size_t index = 0; index < operations.size(); ++index) {
      const Operation* next = index + 1 < operations.size() ? &operations[index + 1] : nullptr;
      dispatch_message(
          operations[index], [&](PathTouched& touch) { add_change(touch); },
          [&](ContentReplaced& replacement) { replaced_[replacement.blob] = replacement.save_error; },
          [&](const PathRenamed& rename) {
            const bool has_failed = next != nullptr ? std::holds_alternative<RenameFailed>(*next)
                                                    : was_killed && is_source_in_place(rename);
            if (!has_failed) paths_.rename(rename.from, rename.to, rename.is_exchange);
          },
          [](const RenameFailed&) {}, [](const Heartbeat&) {});
    }
  }

  ReplayResult finish(std::optional<int64_t> last_activity_ns) {
    paths_.visit_nodes([&](const std::string& path, size_t index) {
      Change& change = changes_[index];
      std::optional<FileState> state = inspector_.read_state(path);
      if (!state) return;
      if (!change.before && path != touched_paths_[index]) change.category = classifier_.classify_path(path);
      change.is_uncertain = state->mode == 0 || (last_activity_ns && !S_ISDIR(state->mode) &&
                                                 !get_basename(path).starts_with(kTempFilePrefix) &&
                                                 state->ctime_ns > *last_activity_ns + kActivityMarginNs);
      change.after = {path, std::move(*state)};
      if (change.category == Category::git_state) add_index_digests(change);
      change.has_new_content = change.before && has_new_content(change, change.before->state, *change.after);
    });
    std::vector<Change*> pointers;
    pointers.reserve(changes_.size());
    for (Change& change : changes_) pointers.push_back(&change);
    merge_and_mark_moves(pointers);
    std::erase_if(changes_, [](const Change& change) { return !change.before && !change.after; });
    std::set<BlobId> restored_blobs;
    for (Change& change : changes_) {
      if (change.has_new_content) restored_blobs.insert(change.blob);
      if (needs_blob(change) && replaced_.contains(change.blob)) update_saved_size(change);
    }
    std::erase_if(changes_, [&](const Change& change) {
      return is_context(change) && !is_directory(change.before) && !restored_blobs.contains(change.blob);
    });
    return {std::move(changes_), std::move(replaced_)};
  }

 private:
  void add_change(PathTouched& touch) {
    PathTree::Node& node = paths_.get_node(touch.path);
    node.index = changes_.size();
    node.is_new = !touch.state;
    touched_paths_.push_back(touch.path);
    changes_.push_back({.blob = touch.blob,
                        .time_ns = touch.time_ns,
                        .category = touch.category,
                        .was_protected = touch.was_protected,
                        .has_new_content = touch.state.has_value()});
    if (touch.state) changes_.back().before = {paths_.find_origin(touch.path), std::move(*touch.state)};
  }

  bool is_source_in_place(const PathRenamed& rename) {
    const std::optional<FileState> state = inspector_.read_state(rename.from);
    return state && state->inode == rename.inode;
  }

  Fd open_blob(const Change& change) const {
    const std::string name = get_blob_name(change.blob, change.category);
    return blob_names_.contains(name) ? open_blob_file(segment_, name) : Fd();
  }

  // The file may have grown between its first change and the save.
  void update_saved_size(Change& change) const {
    const auto status = get_file_status(get_blob_name(change.blob, change.category), segment_.get());
    if (status && change.before) change.before->state.size = status->st_size;
  }

  bool try_spend_read_budget(uint64_t size) {
    if (size > remaining_read_bytes_) return false;
    remaining_read_bytes_ -= size;
    return true;
  }

  void add_index_digests(Change& change) {
    if (!change.after || !change.after->path.ends_with("/index") ||
        !try_spend_read_budget(change.after->state.size))
      return;
    add_index_digest(change.after->path, inspector_.open_file(change.after->path), change.after->state);
    if (change.before && try_spend_read_budget(change.before->state.size))
      add_index_digest(change.before->path, open_blob(change), change.before->state);
  }

  bool has_new_content(const Change& change, const FileState& before, const Version& current) {
    const FileState& after = current.state;
    const bool was_replaced =
        replaced_.contains(change.blob) || blob_names_.contains(get_blob_name(change.blob, change.category));
    if (after.mode == 0) return was_replaced;
    if (!is_same_type(before, after)) return true;
    if (S_ISDIR(before.mode)) return false;
    // Another inode may be a hard link to some other file, whose attributes must stay.
    if (before.inode != after.inode && !is_same_state(before, after)) return true;
    if (!S_ISREG(before.mode) || (!before.detail.empty() && !after.detail.empty()))
      return before.detail != after.detail;
    if (!was_replaced) return false;
    if (before.size != after.size) return true;
    const Fd file = inspector_.open_file(current.path);
    // A background process can still write without another trapped syscall.
    if (file && is_open_for_writing(file) == true) return true;
    const bool has_same_ctime = before.inode == after.inode && before.ctime_ns == after.ctime_ns;
    const bool can_compare =
        (!has_same_ctime || before.size <= kMaxComparedSize) && try_spend_read_budget(before.size);
    const Fd blob = can_compare ? open_blob(change) : Fd();
    if (!blob || !file) return !has_same_ctime;
    return !has_same_bytes(file, blob, before.size) ||
           (!has_same_ctime && read_extended_attributes(file) != read_extended_attributes(blob));
  }

  const Fd& segment_;
  const std::set<std::string>& blob_names_;
  PathClassifier classifier_;
  uint64_t remaining_read_bytes_ = kMaxReadBytes;
  std::vector<std::string_view> touched_paths_;  // For each change. They point into the operations.
  PathInspector inspector_;
  PathTree paths_;
  Changes changes_;
  std::map<BlobId, std::string> replaced_;
};

}  // namespace

ReplayResult replay_operations(std::vector<Operation> operations, const Fd& segment,
                               const std::set<std::string>& blob_names, PathClassifier classifier,
                               std::optional<int64_t> last_activity_ns) {
  Replay replay(segment, blob_names, std::move(classifier));
  replay.apply_operations(operations, last_activity_ns.has_value());
  return replay.finish(last_activity_ns);
}

}  // namespace cordon::journal
