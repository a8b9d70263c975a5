// Compares the files as they are now with what the commands left, and with what undo must put in their place.
#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/linux/file_copy.h"
#include "base/paths.h"
#include "journal/changes.h"
#include "journal/file_states.h"
#include "journal/undo/reversal.h"

namespace cordon::journal {
namespace {

using enum Conflict::Kind;

constexpr uint64_t kMaxComparedFileSize = 1 << 30;
constexpr const char* kUninspectable = "you have no access to it";

class FileChecks {
 public:
  explicit FileChecks(UndoState& state) : state_(state) {}

  void check_current_file(Reversal& reversal) {
    const CombinedChange& change = *reversal.change;
    if (change.after) reversal.current = read_state(change, change.after->path);
    const std::optional<FileState>& current = reversal.current;
    if (current && current->mode == 0) return state_.add_conflict(reversal, kUninspectable, skippable);
    reversal.keeps_file = change.before && current && is_same_type(change.before->state, *current) &&
                          (S_ISDIR(current->mode) || !change.has_new_content);
    const bool is_valid_context = change.before && current && is_same_type(change.before->state, *current) &&
                                  (S_ISDIR(current->mode) || is_same_state(change.before->state, *current));
    reversal.is_dropped = is_context(change) ? !is_valid_context : is_already_reverted(reversal);
    if (reversal.is_dropped || is_context(change)) return;

    if (change.after) reversal.is_as_left = current && is_as_left(change, *change.after, *current);
    const bool lacks_original =
        change.before && !reversal.keeps_file &&
        (S_ISDIR(change.before->state.mode) ? change.is_moved && !change.has_new_content
                                            : is_regular_file(change.before) && !change.has_new_content);
    if (lacks_original ||
        (current && S_ISDIR(current->mode) && !reversal.keeps_file && !is_directory(change.after)))
      return state_.add_conflict(
          reversal, current ? "it has been replaced since" : "it has been removed since", skippable);
    if (reversal.creates_file() && needs_blob(change) && !state_.journal.has_blob(change.blob_entry, change))
      return state_.add_conflict(reversal, "its old content is not in the journal", skippable);
    if (const std::string reason = find_later_change(reversal); !reason.empty())
      state_.add_conflict(reversal, reason, overridable);
  }

  void check_removed_directory(const Reversal& reversal) {
    const std::string& path = get_path(*reversal.change);
    const std::optional<Strings> names = inspector_.list_names(path);
    if (!names) return state_.add_conflict(reversal, kUninspectable, skippable);
    for (const std::string& name : *names) {
      if (!state_.vacated_paths.contains(join_path(path, name)))
        return state_.add_conflict(reversal, format_text("it now also contains {}", name), skippable);
    }
  }

  void check_original_path(Reversal& reversal, const Version& before) {
    const std::optional<std::string> path = find_current_path(before.path);
    const std::optional<FileState> occupant = path ? read_state(*reversal.change, *path) : std::nullopt;
    if (!path || !occupant) return;
    if (occupant->mode == 0) return state_.add_conflict(reversal, kUninspectable, skippable);
    if (!reversal.current && (reversal.change->category == Category::git_object ||
                              (S_ISDIR(occupant->mode) ? S_ISDIR(before.state.mode)
                                                       : is_original(*reversal.change, *path, *occupant)))) {
      reversal.is_dropped = true;
      return;
    }
    reversal.has_occupant = true;
    state_.add_conflict(reversal, format_text("{} exists again", reversal.current ? before.path : "it"),
                        S_ISDIR(occupant->mode) ? skippable : overridable);
  }

 private:
  std::optional<FileState> read_state(const Change& change, const std::string& path) {
    std::optional<FileState> state = inspector_.read_state(path);
    if (state && change.category == Category::git_state && path.ends_with("/index"))
      add_index_digest(path, inspector_.open_file(path), *state);
    return state;
  }

  // Returns whether the file at `path` equals the version before `change`.
  bool is_original(const CombinedChange& change, const std::string& path, const FileState& state) {
    if (!change.before || !is_same_state(change.before->state, state)) return false;
    const Fd blob = needs_blob(change) && state.detail.empty()
                        ? state_.journal.open_blob(change.blob_entry, change)
                        : Fd();
    if (!blob) return true;
    if (state.size > kMaxComparedFileSize) return false;
    const Fd file = inspector_.open_file(path);
    return has_same_bytes(file, blob, state.size) &&
           read_extended_attributes(file) == read_extended_attributes(blob);
  }

  bool is_already_reverted(const Reversal& reversal) {
    const CombinedChange& change = *reversal.change;
    if (!change.before || !change.after) return !change.before && !reversal.current;
    if (reversal.current) {
      return !change.is_moved && !S_ISDIR(reversal.current->mode) &&
             is_original(change, change.after->path, *reversal.current);
    }
    const std::optional<FileState> state = inspector_.read_state(change.before->path);
    return state && state->inode == change.after->state.inode && change.is_moved && !change.has_new_content &&
           is_same_state(change.before->state, *state);
  }

  bool is_as_left(const CombinedChange& change, const Version& after, const FileState& current) {
    if (change.category == Category::git_object)
      return true;  // Git updates the mtime of an object that it reuses.
    if (S_ISDIR(current.mode) && change.before && change.before->state.mode == after.state.mode)
      return S_ISDIR(after.state.mode);
    const bool has_same_state = is_same_state(after.state, current);
    if (!change.content_offset || current.mode != after.state.mode || current.size != after.state.size ||
        (has_same_state && current.ctime_ns == after.state.ctime_ns))
      return has_same_state;
    const Fd file = inspector_.open_file(after.path);
    const Fd contents = state_.journal.open_contents(change.contents_entry);
    return file && contents ? has_same_bytes(file, contents, current.size, *change.content_offset)
                            : has_same_state;
  }

  std::string find_later_change(const Reversal& reversal) {
    const CombinedChange& change = *reversal.change;
    if (reversal.current && reversal.removes_file() && S_ISREG(reversal.current->mode)) {
      if (const Fd file = inspector_.open_file(get_path(change)); file && is_open_for_writing(file) == true)
        return "a process still has it open for writing";
    }
    if (!reversal.is_as_left) return reversal.current ? "it has changed since" : "it has been removed since";
    if (change.is_uncertain)
      return "it may have changed since: it is newer than the command's last recorded activity";
    return change.conflict;
  }

  // Returns the current path of what would be at the original `path` unless undo put a file there, or nullopt
  // if undo leaves that place empty.
  std::optional<std::string> find_current_path(std::string_view path) {
    const std::optional<std::string> directory = find_current_directory(get_parent_directory(path));
    if (!directory) return std::nullopt;
    std::string current_path = join_path(*directory, get_basename(path));
    return state_.vacated_paths.contains(current_path) ? std::nullopt
                                                       : std::optional(std::move(current_path));
  }

  std::optional<std::string> find_current_directory(std::string_view path) {
    if (!state_.classifier.is_in_project(path)) return std::string(path);
    if (const auto found = state_.directories.find(path); found != state_.directories.end())
      return found->second;
    const auto found = state_.by_original_path.find(path);
    const Reversal* reversal =
        found != state_.by_original_path.end() && is_directory(found->second->change->before) ? found->second
                                                                                              : nullptr;
    std::optional<std::string> current_path =
        reversal != nullptr && reversal->keeps_file ? get_path(*reversal->change) : find_current_path(path);
    const std::optional<FileState> state = current_path ? inspector_.read_state(*current_path) : std::nullopt;
    if (!state || !S_ISDIR(state->mode)) {
      current_path.reset();
      if (reversal == nullptr && state)
        state_.conflicts.emplace_back(nullptr,
                                      Conflict{std::string(path), "it is no longer a directory", fatal});
      if (reversal == nullptr) state_.missing_directories.emplace(path);
    }
    return state_.directories[std::string(path)] = current_path;
  }

  UndoState& state_;
  PathInspector inspector_;
};

}  // namespace

void UndoState::add_conflict(const Reversal& reversal, std::string reason, Conflict::Kind kind) {
  // Other paths depend on a directory.
  if (kind == skippable && is_directory(reversal.change->before) && reversal.fills_path()) kind = fatal;
  conflicts.emplace_back(reversal.change, Conflict{get_path(*reversal.change), std::move(reason), kind});
}

void check_current_files(UndoState& state) {
  FileChecks checks(state);
  for (Reversal& reversal : state.reversals) checks.check_current_file(reversal);
  std::erase_if(state.reversals, [](const Reversal& reversal) { return reversal.is_dropped; });
  for (Reversal& reversal : state.reversals) {
    const CombinedChange& change = *reversal.change;
    if (reversal.vacates_path()) state.vacated_paths.insert(get_path(change));
    if (change.before && !state.by_original_path.emplace(change.before->path, &reversal).second)
      state.add_conflict(reversal, "two files would return to its original path", skippable);
  }
  for (const Reversal& reversal : state.reversals) {
    if (reversal.current && reversal.removes_file() && S_ISDIR(reversal.current->mode) &&
        is_directory(reversal.change->after))
      checks.check_removed_directory(reversal);
  }
}

void check_original_paths(UndoState& state) {
  FileChecks checks(state);
  for (auto& [path, reversal] : state.by_original_path) {
    const std::optional<Version>& before = reversal->change->before;
    if (before && reversal->fills_path()) checks.check_original_path(*reversal, *before);
  }
}

}  // namespace cordon::journal
