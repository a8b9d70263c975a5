#include "git/provenance/service/version_tracker.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "git/provenance/service/object_database.h"
#include "git/provenance/service/work_tree_state.h"
#include "settings/baseline.h"

namespace cordon::provenance {
namespace {

constexpr size_t kMaxUnreportedRejections = 200;
constexpr size_t kMaxRepairCommands = 20;
constexpr size_t kMaxDiffSize = 16 << 10;
constexpr time_t kSavedVersionLifetimeSeconds = 30L * 24 * 3600;

using enum ProvenanceLog::Fact;

OptionalFileContent read_file_content(const Fd& file, const std::string& name) {
  if (!file) return std::nullopt;
  struct stat status{};
  check_syscall(fstat(file.get(), &status), "stat", name);
  check_syscall(lseek(file.get(), 0, SEEK_SET), "read", name);
  return FileContent{read_all(file.get(), name, kMaxVersionSize), status.st_mode & 0777};
}

std::string get_worktree_relative_path(const TrackedPath& file) {
  return std::string(get_relative_path(file.path, file.repository.worktree));
}

bool is_trusted_version(const ProvenanceLog& provenance_log, const RepositoryReader& reader,
                        const TrackedPath& file, const Strings& before, const Strings& after) {
  const auto is_committed = [&](const Strings& versions) {
    return reader.is_committed_outside(get_worktree_relative_path(file), versions);
  };
  if (after[0] == before[0]) return true;
  if (after[0] != kAbsentVersion)
    return provenance_log.has_fact(on_disk, after[0], file.path) || is_committed(after);
  // Nearly every path is absent from some commit. That alone must not allow the removal of a file that the
  // host never committed.
  return provenance_log.has_fact(added, before[0], file.path) ||
         (is_committed(before) && is_committed(after));
}

// Returns the kind of change and its diff, or an empty string if the diff cannot be displayed in full.
std::string format_change(const RepositoryReader& reader, const OptionalFileContent& old_file,
                          const OptionalFileContent& new_file) {
  const auto hunks = reader.diff_files(old_file, new_file);
  if (!hunks || hunks->size() > kMaxDiffSize) return "";
  const char* kind = !new_file ? "removed" : old_file ? "changed" : "added";
  return format_text("{}{}\n{}", kind, new_file && new_file->is_executable() ? ", executable" : "", *hunks);
}

// `version` is the version that git assumes it wrote, or empty if that is unknown.
void set_repair_command(RejectedFileUpdate& rejection, const TrackedPath& file, const std::string& version) {
  if (file.repository.worktree.empty()) return;
  rejection.is_removal =
      rejection.saved_copy_path.empty() &&
      (version == kAbsentVersion ||
       read_index_version(file.git_dir_fd, get_worktree_relative_path(file)) == kAbsentVersion);
  rejection.repair_command =
      rejection.is_removal
          ? "rm " + quote_shell_word(file.path)
          : format_restore_command(file.path, file.repository.worktree, rejection.saved_copy_path);
}

// Git compares the content of a file whose mtime is as recent as the index, regardless of the stat data that
// `apply_marks` wrote.
void backdate_if_recent(TrackedPath& file) {
  constexpr time_t kMarginSeconds = 2;
  const Fd opened = open_no_symlinks(AT_FDCWD, file.path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct stat status{};
  if (!opened || fstat(opened.get(), &status) != 0 || get_file_fingerprint(file.path) != file.fingerprint ||
      status.st_mtime + kMarginSeconds <= time(nullptr)) {
    return;
  }
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {status.st_mtime - kMarginSeconds, 0}}};
  if (futimens(opened.get(), times.data()) == 0) file.fingerprint = get_file_fingerprint(file.path);
}

bool is_git_directory_removed(const TrackedPath& file) {
  struct stat status{};
  return file.git_dir_fd && fstat(file.git_dir_fd.get(), &status) == 0 && status.st_nlink == 0;
}

}  // namespace

const RepositoryReader& VersionTracker::get_reader(const TrackedPath& file,
                                                   const ProvenanceLog& provenance_log) {
  if (reader_ && reader_->is_valid_for(file.common_dir_fd, provenance_log.provenance())) return *reader_;
  return reader_.emplace(file.common_dir_fd, provenance_log.provenance());
}

void VersionTracker::record_removal(const TrackedPath& file) {
  const OptionalFileContent old_file = read_file_content(file.current_content, file.path);
  ProvenanceLog provenance_log(state_directory_, file.common_dir_fd);
  if (old_file)
    provenance_log.record_fact(on_disk, get_reader(file, provenance_log).compute_versions(old_file)[0],
                               file.path);
}

bool VersionTracker::authorize_version(TrackedPath file, const Fd& staged_file) {
  const OptionalFileContent old_file = read_file_content(std::exchange(file.current_content, {}), file.path);
  const OptionalFileContent new_file = read_file_content(staged_file, file.path);
  ProvenanceLog provenance_log(state_directory_, file.common_dir_fd);
  const RepositoryReader& reader = get_reader(file, provenance_log);
  const Strings before = reader.compute_versions(old_file);
  const Strings after = reader.compute_versions(new_file);
  const std::string& version = after[0];
  const bool is_trusted = is_trusted_version(provenance_log, reader, file, before, after);
  provenance_log.record_fact(old_file ? on_disk : added, old_file ? before[0] : version, file.path);

  if (!is_trusted && file.condition == UpdateCondition::optional) {
    record_rejection(file, before, "");
    return false;
  }
  if (!is_trusted) {
    const bool is_complete = file.condition != UpdateCondition::truncated;
    backdate_if_recent(file);
    RejectedFileUpdate rejection{file.path,
                                 "",
                                 is_complete,
                                 is_complete ? format_change(reader, old_file, new_file) : "",
                                 new_file && is_complete ? save_version(*new_file, version) : "",
                                 file.fingerprint};
    // `git clean` and `git stash -u` remove untracked files, which need no record.
    if (new_file || read_index_version(file.git_dir_fd, get_worktree_relative_path(file)) != kAbsentVersion)
      record_rejection(file, before, rejection.saved_copy_path);
    add_unreported({std::move(file), std::move(rejection), version});
    return false;
  }
  rejections_.withdraw(file.path);
  if (is_project_settings_file(file.path)) {
    record_sandbox_change(state_directory_, file.path, new_file ? new_file->bytes : "");
    changed_settings_.insert(file.path);
  }
  unreported_.erase(file.path);
  return true;
}

std::string VersionTracker::save_version(const FileContent& content, const std::string& version) const {
  const std::string directory = state_directory_ + "/refused";
  create_directories(directory, 0700);
  for (const DirectoryEntry& entry : list_directory(directory)) {
    const std::string path = join_path(directory, entry.name);
    if (const auto status = get_file_status(path);
        status && status->st_mtime + kSavedVersionLifetimeSeconds < time(nullptr))
      unlink(path.c_str());
  }
  std::string path = join_path(directory, version);
  replace_file(path, content.bytes, content.mode);
  return path;
}

void VersionTracker::record_rejection(const TrackedPath& file, Strings old_versions,
                                      const std::string& saved_path) {
  rejections_.add({file.path, file.repository.worktree, file.repository.git_directory,
                   file.repository.common_directory, std::move(old_versions), get_file_fingerprint(file.path),
                   saved_path, read_directory_identity(file.repository.git_directory), time(nullptr),
                   file.condition == UpdateCondition::optional});
}

void VersionTracker::record_denial(TrackedPath file) {
  if (!file.repository.worktree.empty()) {
    const ProvenanceLog provenance_log(state_directory_, file.common_dir_fd);
    record_rejection(file, read_disk_versions(get_reader(file, provenance_log), file.path), "");
  }
  if (file.condition == UpdateCondition::optional) return;
  RejectedFileUpdate rejection{file.path};
  add_unreported({std::move(file), std::move(rejection)});
}

void VersionTracker::add_unreported(UnreportedRejection rejection) {
  // Beyond the limit, one entry without a diff represents the command's remaining rejections. The prompt
  // cannot approve that entry, so approving the others does not make the run succeed.
  const CommandId command = rejection.description.command = rejection.file.command;
  if (unreported_.size() >= kMaxUnreportedRejections && !unreported_.contains(rejection.file.path)) {
    unreported_.try_emplace(std::to_string(command),
                            UnreportedRejection{{}, {.path = rejection.file.path, .command = command}});
    return;
  }
  const std::string path = rejection.file.path;
  unreported_.insert_or_assign(path, std::move(rejection));
}

std::vector<RejectedFileUpdate> VersionTracker::flush(const CommandIds& running_commands,
                                                      const RepositoryTracker& repositories) {
  reader_.reset();
  for (const std::string& file : std::exchange(changed_settings_, {})) {
    try {
      discard_reverted_changes(state_directory_, file);
    } catch (const Error&) {
      continue;  // The settings baseline stays in effect.
    }
  }
  std::vector<RejectedFileUpdate> files;
  for (auto& [path, rejection] : std::exchange(unreported_, {})) {
    if (std::ranges::contains(running_commands, rejection.description.command)) {
      unreported_.emplace(path, std::move(rejection));
      continue;
    }
    // After a denied write, `git worktree add` and `git clone` remove what they have created. The denial has
    // been reported, and nothing is left to repair.
    if (!rejection.description.is_untrusted && is_git_directory_removed(rejection.file)) continue;
    // A rule may deny a whole tree, so limit the number of per-file repair commands.
    if (rejection.description.is_untrusted || files.size() < kMaxRepairCommands)
      set_repair_command(rejection.description, rejection.file, rejection.version);
    // While the log is open, the host's commits are not trusted, so its error may be the cause of the
    // rejection.
    if (rejection.description.is_untrusted)
      rejection.description.provenance_error =
          repositories.get_flush_error(rejection.file.repository.common_directory);
    files.push_back(std::move(rejection.description));
  }
  return files;
}

}  // namespace cordon::provenance
