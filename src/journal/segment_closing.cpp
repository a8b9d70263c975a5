#include "journal/segment_closing.h"

#include <sys/file.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "journal/changes.h"
#include "journal/file_states.h"
#include "journal/layout.h"
#include "journal/operation_replay.h"
#include "journal/segment_writer.h"

namespace cordon::journal {
namespace {

// The limits on copies of new contents, which only a diff needs.
constexpr uint64_t kMaxContentSize = 1 << 20;
constexpr size_t kMaxContentsSize = 16 << 20;
constexpr size_t kMaxContentCount = 1000;

constexpr size_t kSummarizedPathCount = 5;
constexpr uint64_t kBlockSize = 4096;
constexpr int64_t kClockTickNs = 10'000'000;  // By which a file's timestamp can lag.
constexpr time_t kMaxSegmentSetupSeconds = 60;

std::string get_open_path(const std::string& name) {
  return join_path(kOpenDirectory, name);
}

// Returns the contents file, and sets the offsets into it. Modified files come before new ones.
std::string collect_new_contents(Changes& changes) {
  PathInspector inspector;
  std::string contents;
  size_t file_count = 0;
  for (const bool is_modified : {true, false}) {
    for (Change& change : changes) {
      if (!change.after || !is_regular_file(change.after) || change.before.has_value() != is_modified ||
          (is_modified && !change.has_new_content) || !change.after->state.detail.empty() ||
          (change.category != Category::file && change.category != Category::git_state))
        continue;
      const size_t offset = contents.size();
      const uint64_t size = change.after->state.size;
      if (size > kMaxContentSize || offset + size > kMaxContentsSize) continue;
      if (++file_count > kMaxContentCount) return contents;
      contents.resize(offset + size);
      if (std::cmp_equal(read(inspector.open_file(change.after->path).get(), &contents[offset], size), size))
        change.content_offset = offset;
      else
        contents.resize(offset);
    }
  }
  return contents;
}

// Returns the size of the contents file.
uint64_t write_new_contents(const Fd& segment, Changes& changes) try {
  const std::string contents = collect_new_contents(changes);
  if (!contents.empty()) replace_file(kContentsFile, contents, 0600, segment.get());
  return contents.size();
} catch (const Error&) {
  for (Change& change : changes) change.content_offset.reset();
  return 0;
}

// Counts the blobs that `result.changes` need, and removes the others.
void keep_needed_blobs(const ProjectJournal& journal, const Fd& segment, const std::set<std::string>& names,
                       const std::map<BlobId, std::string>& save_errors, int64_t start_time_ns,
                       ClosedSegment& result) {
  std::set<std::string> unneeded_names = names;
  for (const Change& change : result.changes) {
    if (!change.before || !needs_blob(change)) continue;
    const std::string name = get_blob_name(change.blob, change.category);
    const FileState& state = change.before->state;
    if (unneeded_names.erase(name) > 0) {
      result.stored_bytes += state.size + kBlockSize;
      if (state.size > kMaxContentSize)
        unlinkat(journal.directory().get(), get_version_name(state).c_str(), 0);
    } else if (!names.contains(name) && result.unsaved_count++ == 0) {
      const auto error = save_errors.find(change.blob);
      result.unsaved_path = change.before->path;
      result.save_error =
          error != save_errors.end() && !error->second.empty() ? error->second : "the disk is nearly full";
    }
  }
  for (const char* name : {kOperationsFile, kChangesFile, kContentsFile}) unneeded_names.erase(name);
  for (const std::string& name : unneeded_names) {
    // A new copy of an unchanged file may remain among the versions.
    if (const auto status = get_file_status(name, segment.get());
        status && status->st_nlink > 1 && make_file_state(*status, -1, "").mtime_ns >= start_time_ns)
      result.stored_bytes += status->st_size;
    unlinkat(segment.get(), name.c_str(), 0);
  }
}

ChangesRecorded summarize_changes(const ClosedSegment& segment, int64_t end_time_ns) {
  ChangesRecorded summary{.time_ns = end_time_ns, .unsaved_count = segment.unsaved_count};
  for (const Category category :
       {Category::file, Category::git_state, Category::regenerable, Category::git_object}) {
    for (const Change& change : segment.changes) {
      if (change.category == category && is_listed(change) && ++summary.changed_count <= kSummarizedPathCount)
        summary.first_paths.push_back(get_path(change));
    }
  }
  return summary;
}

ClosedSegment close_segment_at(const ProjectJournal& journal, EntryId id, const Fd& log,
                               std::optional<int64_t> last_activity_ns) {
  const int project = journal.directory().get();
  const std::string path = get_open_path(std::to_string(id));
  const Fd segment = open_no_symlinks(project, path, O_PATH | O_DIRECTORY);
  std::set<std::string> names;
  for (DirectoryEntry& entry : list_directory(".", check_syscall(segment.get(), "open the journal's", path)))
    names.insert(std::move(entry.name));

  // An interrupted attempt may have removed blobs after it had written the list.
  const Fd earlier_list = names.contains(kChangesFile) ? open_blob_file(segment, kChangesFile) : Fd();
  std::vector<Changes> earlier_changes =
      earlier_list ? read_records<Changes>(earlier_list) : std::vector<Changes>();
  std::vector<Operation> operations = read_records<Operation>(log);
  const auto* first_touch = operations.empty() ? nullptr : std::get_if<PathTouched>(operations.data());
  const int64_t start_time_ns = first_touch != nullptr ? first_touch->time_ns - kClockTickNs : 0;
  ReplayResult replay = earlier_changes.empty()
                            ? replay_operations(std::move(operations), segment, names,
                                                journal.make_classifier(), last_activity_ns)
                            : ReplayResult{std::move(earlier_changes.front())};
  ClosedSegment result{std::move(replay.changes)};
  const bool is_empty = std::ranges::all_of(result.changes, is_context);
  if (earlier_changes.empty()) {
    const uint64_t contents_size = is_empty ? 0 : write_new_contents(segment, result.changes);
    const std::string list = encode_record(result.changes);
    if (!is_empty) replace_file(kChangesFile, list, 0600, segment.get());
    result.stored_bytes = is_empty ? 0 : contents_size + list.size() + 3 * kBlockSize;
  }
  keep_needed_blobs(journal, segment, names, replay.save_errors, start_time_ns, result);
  if (is_empty) {
    remove_tree(path, project);
    return result;
  }
  if (const Fd entry = journal.open_entry_for_appending(id))
    append_record(entry, summarize_changes(
                             result, last_activity_ns ? *last_activity_ns + kClockTickNs : get_time_ns()));
  check_syscall(renameat(project, path.c_str(), project, std::to_string(id).c_str()), "write to the journal");
  unlinkat(segment.get(), kOperationsFile, 0);
  return result;
}

uint64_t recover_segment(const ProjectJournal& journal, const std::string& name) {
  const int project = journal.directory().get();
  const std::string log_path = join_path(get_open_path(name), kOperationsFile);
  const Fd log = open_no_symlinks(project, log_path, O_RDWR);
  if (!log && errno != ENOENT) fail_errno("open the journal's", log_path);
  // The broker locks the log before it writes to it.
  const auto status = get_file_status(log ? log_path : get_open_path(name), project);
  const bool is_unused = !log || (status && status->st_size == 0);
  if (!status || (is_unused && status->st_mtime + kMaxSegmentSetupSeconds > time(nullptr)) ||
      (log && (flock(log.get(), LOCK_EX | LOCK_NB) != 0 || !might_exist(log_path, project))))
    return 0;
  if (is_unused) {
    remove_tree(get_open_path(name), project);
    return 0;
  }
  const int64_t last_activity_ns = read_last_activity(log);
  std::optional<EntryId> id = parse_number(name);
  if (!id) {
    id = journal.create_entry({last_activity_ns, "(a command whose supervisor was killed)"}).id;
    assign_segment(journal, name, *id);
  }
  return close_segment_at(journal, *id, log, last_activity_ns).stored_bytes;
}

}  // namespace

void assign_segment(const ProjectJournal& journal, const std::string& name, EntryId id) {
  const int project = journal.directory().get();
  check_syscall(
      renameat(project, get_open_path(name).c_str(), project, get_open_path(std::to_string(id)).c_str()),
      "write to the journal");
}

int64_t read_last_activity(const Fd& log) {
  struct stat status{};
  check_syscall(fstat(log.get(), &status), "read the journal");
  return make_file_state(status, -1, "").mtime_ns;
}

ClosedSegment close_segment(const ProjectJournal& journal, EntryId id, const Fd& log, bool is_late) {
  return close_segment_at(journal, id, log, is_late ? std::optional(read_last_activity(log)) : std::nullopt);
}

uint64_t recover_segments(const ProjectJournal& journal) {
  uint64_t stored_bytes = 0;
  std::optional<Error> first_error;
  for (const DirectoryEntry& entry : list_directory(kOpenDirectory, journal.directory().get())) {
    try {
      stored_bytes += recover_segment(journal, entry.name);
    } catch (const Error& error) {
      if (!first_error) first_error = error;
    }
  }
  if (first_error) throw Error(*first_error);
  return stored_bytes;
}

}  // namespace cordon::journal
