#include "git/provenance/service/work_tree_state.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "git/format/history_files.h"
#include "git/format/index.h"
#include "git/provenance/service/object_database.h"
#include "protocol/provenance.h"

namespace cordon::provenance {
namespace {

Fd open_directory(const std::string& path) {
  Fd directory = open_no_symlinks(AT_FDCWD, path, O_PATH | O_DIRECTORY);
  check_syscall(directory.get(), "open", path);
  return directory;
}

std::string read_text(const Fd& directory, const std::string& name) {
  struct stat status{};
  return read_git_file(directory, name, status).value_or("");
}

std::string find_packed_id(std::string_view packed_refs, const std::string& name) {
  const size_t end = packed_refs.find(" " + name + "\n");
  if (end == std::string_view::npos) return "";
  const size_t start = packed_refs.rfind('\n', end) + 1;
  return std::string(packed_refs.substr(start, end - start));
}

std::string format_version(const EditableIndexEntry& entry) {
  if (entry.is_conflicted) return "in conflict";
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string version = format_text("{:o}:", entry.mode);
  for (const char byte : entry.id) version += {kDigits[static_cast<uint8_t>(byte) >> 4], kDigits[byte & 0xf]};
  return version;
}

}  // namespace

std::string get_path_in_worktree(const RejectedUpdate& update) {
  return std::string(get_relative_path(update.path, update.worktree));
}

std::optional<std::string> read_git_file(const Fd& directory, const std::string& name, struct stat& status) {
  const Fd file = open_no_symlinks(directory.get(), name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
  if (!file && is_inaccessible_errno()) return std::nullopt;
  check_syscall(fstat(check_syscall(file.get(), "read", name), &status), "stat", name);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return read_all(file.get(), name, kMaxIndexSize);
}

Strings read_disk_versions(const RepositoryReader& reader, const std::string& path) {
  const Fd parent = open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(path)), O_PATH | O_DIRECTORY);
  const std::string name(get_basename(path));
  std::optional<struct stat> status = parent ? get_file_status(name, parent.get()) : std::nullopt;
  if (!status) return {kAbsentVersion};
  if (const auto target = read_symlink(name, parent.get())) {
    const std::string regular_file_version = reader.compute_versions(FileContent{*target, 0})[0];
    return {"120000" + regular_file_version.substr(regular_file_version.find(':'))};
  }
  const bool is_within_size_limit = std::cmp_less_equal(status->st_size, kMaxVersionSize);
  const auto bytes = is_within_size_limit ? read_git_file(parent, name, *status) : std::nullopt;
  return bytes ? reader.compute_versions(FileContent{*bytes, status->st_mode})
               : Strings{"unread " + get_file_fingerprint(path)};
}

WorktreeState::WorktreeState(const RejectedUpdate& update)
    : git_path_(update.git_directory),
      common_path_(update.common_directory),
      git_directory_(open_directory(git_path_)),
      common_directory_(open_directory(common_path_)) {}

const RepositoryReader& WorktreeState::get_reader() {
  static const Provenance kUnused;
  return reader_ ? *reader_ : reader_.emplace(common_directory_, kUnused);
}

const WorktreeState::Head& WorktreeState::get_head() {
  if (head_) return *head_;
  const std::string text = read_text(git_directory_, "HEAD");
  const std::string branch(parse_symbolic_ref(text).value_or(""));
  if (!branch.starts_with("refs/") || branch.contains(".."))
    return head_.emplace(git_path_ + "/HEAD", std::string(parse_ref_id(text).value_or("")));
  std::string id(parse_ref_id(read_text(common_directory_, branch)).value_or(""));
  if (id.empty()) id = find_packed_id(read_text(common_directory_, "packed-refs"), branch);
  return head_.emplace(join_path(common_path_, branch), std::move(id));
}

std::optional<std::string> WorktreeState::get_index_version(const RejectedUpdate& update) {
  if (!index_versions_) {
    auto& versions = index_versions_.emplace();
    edit_index(read_text(git_directory_, "index"), read_object_id_size(git_directory_),
               [&](const EditableIndexEntry& entry) { versions.emplace(entry.name, format_version(entry)); });
  }
  const auto found = index_versions_->find(get_path_in_worktree(update));
  if (found != index_versions_->end()) return found->second;
  // A split index file contains only some of the entries.
  const bool is_split =
      std::ranges::any_of(list_directory(".", git_directory_.get()),
                          [](const DirectoryEntry& entry) { return entry.name.starts_with("sharedindex."); });
  return is_split ? std::nullopt : std::optional<std::string>(kAbsentVersion);
}

bool WorktreeState::is_operation_in_progress() const {
  constexpr std::array kMarkers{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge",
                                "rebase-apply"};
  return std::ranges::any_of(kMarkers,
                             [&](const char* name) { return might_exist(name, git_directory_.get()); });
}

bool WorktreeState::is_pending(const RejectedUpdate& update) {
  const Strings& old_versions = update.old_versions;
  if (old_versions.empty()) return false;
  if (get_file_fingerprint(update.path) != update.fingerprint &&
      read_disk_versions(get_reader(), update.path)[0] != old_versions[0])
    return false;
  // `git add` can resolve a conflict to the old content, after which neither the index nor HEAD differs from
  // the file.
  if (!std::ranges::contains(old_versions, get_index_version(update).value_or(old_versions[0])) ||
      is_operation_in_progress())
    return true;
  const auto head = get_reader().read_commit(get_head().id, get_path_in_worktree(update));
  return head && !std::ranges::contains(old_versions, head->version);
}

}  // namespace cordon::provenance
