#include "journal/project_journal.h"

#include <sys/file.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "journal/file_states.h"
#include "journal/layout.h"

namespace cordon::journal {
namespace {

std::string get_entry_name(EntryId id) {
  return std::to_string(id).append(kEntrySuffix);
}

Fd open_journal_file(const Fd& directory, const std::string& path, int flags) {
  Fd file = open_no_symlinks(directory.get(), path, flags, (flags & O_CREAT) != 0 ? 0600 : 0);
  if (!file && (errno != ENOENT || (flags & O_CREAT) != 0)) fail_errno("open the journal's file", path);
  return file;
}

}  // namespace

int64_t Entry::get_end_time_ns() const {
  if (is_running) return INT64_MAX;
  return changes ? changes->time_ns : finish ? finish->time_ns : start.time_ns;
}

std::optional<ProjectJournal> ProjectJournal::open(const BaseDirectories& directories) {
  const std::string path = get_project_journal(directories);
  Fd directory = open_no_symlinks(AT_FDCWD, path, O_PATH | O_DIRECTORY);
  if (directory) return ProjectJournal(std::move(directory), directories);
  if (errno != ENOENT) fail_errno("open", path);
  return std::nullopt;
}

ProjectJournal ProjectJournal::create(const BaseDirectories& directories) {
  const std::string open_directory = join_path(get_project_journal(directories), kOpenDirectory);
  if (access(open_directory.c_str(), F_OK) != 0) create_directories(open_directory, 0700);
  std::optional<ProjectJournal> journal = open(directories);
  if (!journal) fail("{} was removed meanwhile", open_directory);
  return std::move(*journal);
}

PathClassifier ProjectJournal::make_classifier() const {
  const HostPaths paths{.repository =
                            find_verified_repository(directories_->project, directories_->outer_projects)};
  return {directories_->project, paths.get_git_directories()};
}

ProjectJournal::NewEntry ProjectJournal::create_entry(const CommandStarted& start) const {
  const Fd sequence = open_journal_file(directory_, "sequence", O_RDWR | O_CREAT);
  check_syscall(TEMP_FAILURE_RETRY(flock(sequence.get(), LOCK_EX)), "lock the journal");
  NewEntry entry{};
  if (pread(sequence.get(), &entry.id, sizeof entry.id, 0) != sizeof entry.id) entry.id = 0;
  do {
    entry.file = open_no_symlinks(directory_.get(), get_entry_name(++entry.id),
                                  O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0600);
  } while (!entry.file && errno == EEXIST);
  check_syscall(entry.file.get(), "write to the journal");
  check_syscall(pwrite(sequence.get(), &entry.id, sizeof entry.id, 0), "write to the journal");
  check_syscall(TEMP_FAILURE_RETRY(flock(entry.file.get(), LOCK_EX)), "lock the journal");
  append_record(entry.file, start);
  return entry;
}

Fd ProjectJournal::open_entry_for_appending(EntryId id) const {
  return open_journal_file(directory_, get_entry_name(id), O_WRONLY | O_APPEND);
}

void append_record(const Fd& entry_file, const EntryRecord& record) {
  if (!write_all(entry_file.get(), encode_record(record))) fail_errno("write to the journal");
}

std::vector<EntryId> ProjectJournal::list_ids() const {
  std::vector<EntryId> ids;
  for (const DirectoryEntry& file : list_directory(".", directory_.get())) {
    if (!file.name.ends_with(kEntrySuffix)) continue;
    if (const auto id = parse_number(file.name.substr(0, file.name.size() - kEntrySuffix.size())))
      ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

std::optional<Entry> ProjectJournal::read_entry(EntryId id) const {
  const Fd file = open_journal_file(directory_, get_entry_name(id), O_RDONLY);
  if (!file) return std::nullopt;
  Entry entry{.id = id, .is_running = flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK};
  std::vector<EntryRecord> records = read_records<EntryRecord>(file);
  if (records.empty()) return std::nullopt;
  for (EntryRecord& record : records) {
    dispatch_message(
        record, [&](CommandStarted& start) { entry.start = std::move(start); },
        [&](HostReached& host) { entry.hosts.push_back(std::move(host.target)); },
        [&](AccessDenied& denial) { entry.denials.push_back(std::move(denial)); },
        [&](ChangesRecorded& changes) { entry.changes = std::move(changes); },
        [&](CommandFinished& finish) { entry.finish = finish; });
  }
  entry.is_running &= !entry.finish;
  return entry;
}

std::optional<Changes> ProjectJournal::read_changes(EntryId id) const {
  const Fd file = open_journal_file(directory_, format_text("{}/{}", id, kChangesFile), O_RDONLY);
  if (!file) return std::nullopt;
  // One record, so that a truncated list is not mistaken for a shorter one.
  std::vector<Changes> records = read_records<Changes>(file);
  if (records.size() != 1) fail("the journal's list of the changes of command {} is damaged", id);
  return std::move(records.front());
}

std::vector<PathTouched> ProjectJournal::read_open_segment(EntryId id) const {
  const Fd log =
      open_journal_file(directory_, format_text("{}/{}/{}", kOpenDirectory, id, kOperationsFile), O_RDONLY);
  std::vector<PathTouched> touches;
  for (Operation& operation : log ? read_records<Operation>(log) : std::vector<Operation>()) {
    if (auto* touch = std::get_if<PathTouched>(&operation)) touches.push_back(std::move(*touch));
  }
  return touches;
}

std::string ProjectJournal::get_blob_path(EntryId id, const Change& change) {
  return format_text("{}/{}", id, get_blob_name(change.blob, change.category));
}

bool ProjectJournal::has_blob(EntryId id, const Change& change) const {
  const auto status = get_file_status(get_blob_path(id, change), directory_.get());
  if (!status || !change.before || !S_ISREG(status->st_mode)) return false;
  const FileState state = make_file_state(*status, -1, "");
  const FileState& expected = change.before->state;
  // A regenerable file may have been saved as one of several hard links, and be written through another.
  const bool may_be_shared = change.category == Category::regenerable && state.inode == expected.inode;
  return state.size == expected.size && (!may_be_shared || state.mtime_ns == expected.mtime_ns);
}

Fd open_blob_file(const Fd& directory, const std::string& path) {
  Fd file = open_no_symlinks(directory.get(), path, O_RDONLY | O_NONBLOCK);
  if (file || errno != EACCES || fchmodat(directory.get(), path.c_str(), S_IRUSR, 0) != 0) return file;
  return open_no_symlinks(directory.get(), path, O_RDONLY | O_NONBLOCK);
}

Fd ProjectJournal::open_blob(EntryId id, const Change& change) const {
  return has_blob(id, change) ? open_blob_file(directory_, get_blob_path(id, change)) : Fd();
}

Fd ProjectJournal::open_contents(EntryId id) const {
  return open_journal_file(directory_, format_text("{}/{}", id, kContentsFile), O_RDONLY);
}

}  // namespace cordon::journal
