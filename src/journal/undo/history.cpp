#include "journal/undo/history.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/error.h"
#include "journal/changes.h"
#include "journal/file_states.h"
#include "journal/path_tree.h"
#include "journal/segment_closing.h"

namespace cordon::journal {
namespace {

constexpr const char* kChangedBetween = "something else changed it between these commands";
// An entry is created while its command starts, and so may follow the first change.
constexpr int64_t kMaxStartDelayNs = 1'000'000'000;

class Combiner {
 public:
  // Call in the order in which the entries ended. One entry's changes happen at once.
  void add_entry(const Entry& entry, const Changes& changes) {
    entry_ = &entry;
    std::map<std::string_view, PathTree::Node*, std::greater<>> departures;
    std::map<std::string_view, std::pair<const Change*, PathTree::Node*>> arrivals;
    for (const Change& change : changes) {
      PathTree::Node* node = change.before ? &continue_file(change, *change.before) : nullptr;
      if (change.before && (!change.after || change.is_moved)) departures.emplace(change.before->path, node);
      if (change.after && (!change.before || change.is_moved))
        arrivals.emplace(change.after->path, std::pair(&change, node));
    }
    for (const std::string_view path : departures | std::views::keys) paths_.detach(path);
    for (const auto& [path, arrival] : arrivals) add_arrival(path, *arrival.first, arrival.second);
  }

  std::vector<CombinedChange> finish() {
    std::vector<bool> is_attached(changes_.size());
    std::map<std::string, std::string> conflicts;
    paths_.visit_nodes([&](const std::string& path, size_t index) {
      CombinedChange& change = changes_[index];
      if (!change.after) return;
      is_attached[index] = true;
      change.after->path = path;
      if (!change.conflict.empty()) conflicts.emplace(path, change.conflict);
      contents_entries_.emplace(path, change.contents_entry);
    });
    std::vector<Change*> pointers;
    for (auto&& [change, has_path] : std::views::zip(changes_, is_attached)) {
      if (!has_path) change.after.reset();
      change.has_new_content |= !has_path;
      pointers.push_back(&change);
    }
    merge_and_mark_moves(pointers);
    std::erase_if(changes_, [](const Change& change) { return !change.before && !change.after; });
    // A merge has moved `after` to another change.
    for (CombinedChange& change : changes_) {
      if (!change.after) continue;
      change.contents_entry = contents_entries_.at(change.after->path);
      if (const auto found = conflicts.find(change.after->path); found != conflicts.end())
        change.conflict = found->second;
    }
    return std::move(changes_);
  }

 private:
  CombinedChange make_combined(const Change& change) const { return {change, entry_->id, entry_->id}; }

  size_t add_change(const Change& change) {
    changes_.push_back(make_combined(change));
    end_times_.push_back(entry_->get_end_time_ns());
    return changes_.size() - 1;
  }

  PathTree::Node& continue_file(const Change& change, const Version& before) {
    PathTree::Node& node = paths_.get_node(before.path);
    if (node.index) {
      extend_change(*node.index, change, before);
      return node;
    }
    const std::string origin = paths_.find_origin(before.path);
    node.index = add_change(change);
    CombinedChange& combined = changes_.back();
    combined.before = {origin, before.state};
    combined.was_protected &= origin == before.path;
    // An earlier entry has removed or moved the file that was there.
    if (!origins_.insert(origin).second) {
      combined.before.reset();
      combined.conflict = kChangedBetween;
      node.is_new = true;
    }
    return node;
  }

  void extend_change(size_t index, const Change& change, const Version& before) {
    CombinedChange& combined = changes_[index];
    const bool is_concurrent = change.time_ns < std::exchange(end_times_[index], entry_->get_end_time_ns());
    if (combined.before && change.time_ns < combined.time_ns) {
      // This entry ended later, but touched the file first.
      const std::string origin = combined.before->path;
      const bool had_new_content = combined.has_new_content;
      CombinedChange earlier = make_combined(change);
      earlier.before = {origin, before.state};
      earlier.was_protected &= origin == before.path;
      if (!had_new_content || earlier.has_new_content) combined = std::move(earlier);
    } else if (combined.before && is_context(combined) &&
               is_same_type(before.state, combined.before->state)) {
      FileState& state = combined.before->state;
      S_ISDIR(state.mode) ? void(state.mode = before.state.mode) : void(state = before.state);
    } else if (!is_concurrent && (!combined.after || !is_same_state(combined.after->state, before.state)) &&
               change.category != Category::git_object) {
      combined.conflict = kChangedBetween;
    }
    if (!is_concurrent && combined.after)
      combined.can_restore_mtime &= combined.after->state.mtime_ns == before.state.mtime_ns;
    if (combined.before && !combined.has_new_content && change.has_new_content) {
      combined.has_new_content = true;
      combined.blob_entry = entry_->id;
      combined.blob = change.blob;
      combined.category = change.category;
      combined.before->state.size = before.state.size;
      // The blob is from a later time, when the file may have been writable.
      combined.was_protected &=
          change.was_protected && combined.before->path == before.path && !combined.is_moved;
    }
    combined.is_moved |= change.is_moved;
    set_after(combined, change);
  }

  void set_after(CombinedChange& combined, const Change& change) const {
    combined.after = change.after;
    combined.is_uncertain = change.is_uncertain;
    if (!change.has_new_content && change.before) return;
    combined.contents_entry = entry_->id;
    combined.content_offset = change.content_offset;
  }

  // `node` is null for a creation.
  void add_arrival(std::string_view path, const Change& change, PathTree::Node* node) {
    PathTree::Node& occupant = paths_.get_node(path);
    if (occupant.index && node == nullptr && change.time_ns < changes_[*occupant.index].time_ns) {
      // A concurrent entry has changed the file after this one created it.
      changes_[*occupant.index].before.reset();
      occupant.is_new = true;
      return set_after(changes_[*occupant.index], change);
    }
    if (occupant.index) changes_[*occupant.index].conflict = kChangedBetween;
    if (node == nullptr) {
      node = &paths_.create_node();
      node->is_new = true;
      node->index = add_change(change);
    }
    paths_.attach(path, *node);
  }

  const Entry* entry_ = nullptr;
  PathTree paths_;
  std::vector<CombinedChange> changes_;
  std::vector<int64_t> end_times_;  // Of the last entry of each change.
  std::unordered_set<std::string> origins_;
  std::map<std::string, EntryId> contents_entries_;
};

std::set<EntryId> select_entries(const std::vector<Entry>& entries, const UndoTarget& target) {
  std::set<EntryId> ids{target.id};
  for (const Entry& entry : entries) {
    if (entry.id <= target.id || entry.is_running) continue;
    const std::optional<UndoTarget>& undo = entry.start.undo;
    if (target.includes_later || (undo && undo->id == target.id && is_incomplete_undo(entry))) {
      ids.insert(entry.id);
    } else if (undo && undo->paths.empty() && !is_incomplete_undo(entry)) {
      // It has completed the earlier attempts, or reverted one.
      std::erase_if(ids,
                    [&](EntryId id) { return id != target.id && (undo->id == target.id || undo->id == id); });
    }
  }
  return ids;
}

// The state that a command leaves may include what another has written meanwhile.
void mark_concurrent_changes(const ProjectJournal& journal, const Entry& other,
                             std::vector<PathTouched> open_touches, int64_t end_time_ns,
                             std::vector<CombinedChange>& changes) {
  std::unordered_set<std::string> paths;
  for (PathTouched& touch : open_touches) {
    if (touch.time_ns < end_time_ns && !(touch.state && S_ISDIR(touch.state->mode)))
      paths.insert(std::move(touch.path));
  }
  for (const Change& change : journal.read_changes(other.id).value_or(Changes())) {
    if (is_listed(change) && change.time_ns < end_time_ns) paths.insert(get_path(change));
  }
  for (CombinedChange& change : changes) {
    if (is_listed(change) && change.time_ns < other.get_end_time_ns() && paths.contains(get_path(change)))
      change.conflict = format_text("command {} changed it at the same time", other.id);
  }
}

}  // namespace

std::vector<Entry> read_entries(const ProjectJournal& journal) {
  try {
    recover_segments(journal);
  } catch (const Error& error) {
    print_error(format_text("cannot recover the changes of a killed command: {}", error.what()));
  }
  std::vector<Entry> entries;
  for (const EntryId id : journal.list_ids()) {
    if (std::optional<Entry> entry = journal.read_entry(id)) entries.push_back(std::move(*entry));
  }
  return entries;
}

const Entry& find_entry(const std::vector<Entry>& entries, std::optional<EntryId> id) {
  for (const Entry& entry : entries | std::views::reverse) {
    if (id ? entry.id == *id : entry.has_listed_changes() && !entry.start.is_background) return entry;
  }
  if (id) fail("this project's journal has no command {}; `cordon log` lists them", *id);
  fail("no command in this project's journal has changed a file");
}

bool is_incomplete_undo(const Entry& entry) {
  return entry.start.undo && !entry.is_running && (!entry.finish || entry.finish->status != 0);
}

Changes read_entry_changes(const ProjectJournal& journal, const Entry& entry) {
  if (entry.is_running) fail("command {} is still running", entry.id);
  std::optional<Changes> changes = journal.read_changes(entry.id);
  if (!changes && entry.changes)
    fail("the changes of command {} have left the journal, to keep it within its size and age", entry.id);
  return std::move(changes).value_or(Changes());
}

History combine_entries(const ProjectJournal& journal, const std::vector<Entry>& entries,
                        const UndoTarget& target) {
  std::vector<const Entry*> selected;
  const std::set<EntryId> ids = select_entries(entries, target);
  for (const Entry& entry : entries) {
    if (ids.contains(entry.id)) selected.push_back(&entry);
  }
  std::ranges::stable_sort(selected, {}, &Entry::get_end_time_ns);
  Combiner combiner;
  int64_t end_time_ns = 0;
  for (const Entry* entry : selected) {
    combiner.add_entry(*entry, read_entry_changes(journal, *entry));
    if (entry->changes) end_time_ns = entry->get_end_time_ns();
  }
  History history{combiner.finish()};
  const int64_t start_time_ns = find_entry(entries, target.id).start.time_ns;
  for (const Entry& other : entries) {
    if (ids.contains(other.id) || other.get_end_time_ns() < start_time_ns) continue;
    std::vector<PathTouched> open_touches =
        other.is_running ? journal.read_open_segment(other.id) : std::vector<PathTouched>();
    if (!other.changes && open_touches.empty()) continue;
    history.is_latest = false;
    if (target.includes_later && other.id > target.id) history.running_ids.push_back(other.id);
    if (other.start.time_ns < end_time_ns + kMaxStartDelayNs && !other.start.undo)
      mark_concurrent_changes(journal, other, std::move(open_touches), end_time_ns, history.changes);
  }
  return history;
}

}  // namespace cordon::journal
