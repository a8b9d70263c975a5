#include "broker/fs/hard_links.h"

#include <algorithm>
#include <array>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/file_copy.h"
#include "base/paths.h"

namespace cordon::broker {
namespace {

// Few of the hard links that a package manager creates are ever written to.
constexpr size_t kMaxRecordedFiles = 10'000;

void copy_attributes(const Fd& from, const Fd& to, const struct stat& status) {
  copy_extended_attributes(from, to);
  // With a different owner or group, the setuid and setgid bits would grant different privileges.
  const bool keeps_owner = fchown(to.get(), status.st_uid, status.st_gid) == 0;
  check_syscall(fchmod(to.get(), status.st_mode & (keeps_owner ? 07777 : 0777)), "copy it");
  const std::array<timespec, 2> times{status.st_atim, status.st_mtim};
  check_syscall(futimens(to.get(), times.data()), "copy it");
}

std::string get_temporary_name(const struct stat& status) {
  return format_text("{}{}", kTempFilePrefix, status.st_ino);
}

void replace_with_copy(const ResolvedPath& resolved, const struct stat& status, ContentMode content_mode) {
  const int directory = resolved.dir_fd.get();
  const Fd file = open_no_symlinks(directory, resolved.component, O_RDONLY | O_NONBLOCK);
  check_syscall(file.get(), "read it");
  // An existing writer would keep writing to the old inode.
  if (is_open_for_writing(file) == true) fail("another program is writing to it");
  const std::string temporary_name = get_temporary_name(status);
  const Fd copy = open_no_symlinks(directory, temporary_name, O_WRONLY | O_CREAT | O_EXCL, 0600);
  check_syscall(copy.get(), "copy it");
  try {
    if (content_mode == ContentMode::preserve) copy_file_data(file, copy, status.st_size);
    copy_attributes(file, copy, status);
    check_syscall(renameat(directory, temporary_name.c_str(), directory, resolved.component.c_str()),
                  "replace it");
  } catch (const Error&) {
    unlinkat(directory, temporary_name.c_str(), 0);
    throw;
  }
  resolved.refresh_status();
}

// Makes `path` a hard link to `source`. On failure `path` keeps the old inode, like the unwritable hard links
// that the notice mentions.
void relink_path(const ResolvedPath& source, const std::string& path, const struct stat& old_status) {
  const Fd directory =
      open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(path)), O_PATH | O_DIRECTORY);
  const std::string temporary_name = get_temporary_name(old_status);
  if (linkat(source.dir_fd.get(), source.component.c_str(), directory.get(), temporary_name.c_str(), 0) != 0)
    return;
  if (renameat(directory.get(), temporary_name.c_str(), directory.get(),
               std::string(get_basename(path)).c_str()) != 0)
    unlinkat(directory.get(), temporary_name.c_str(), 0);
}

bool is_link_to_file(const std::string& path, const struct stat& file) {
  const Fd path_fd = open_no_symlinks(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
  struct stat status{};
  return path_fd && fstat(path_fd.get(), &status) == 0 && is_same_file(status, file);
}

}  // namespace

bool has_other_hard_links(const ResolvedPath& resolved) {
  const auto& status = resolved.get_status();
  if (!status || !S_ISREG(status->st_mode)) return false;
  if (status->st_nlink != 1 || !resolved.component.empty()) return status->st_nlink > 1;
  // An fd remains valid after the path that it was opened by is unlinked.
  struct stat path_status{};
  return lstat(resolved.path.c_str(), &path_status) != 0 || !is_same_file(path_status, *status);
}

void HardLinks::record_link(const ResolvedPath& from, const ResolvedPath& to) {
  if (known_link_paths_.size() >= kMaxRecordedFiles || !from.get_status()) return;
  known_link_paths_[{from.get_status()->st_dev, from.get_status()->st_ino}].insert({from.path, to.path});
}

// Sets `is_stale` if a recorded path no longer refers to `file`.
HardLinks::PathSet HardLinks::get_known_link_paths(const struct stat& file, bool& is_stale) {
  PathSet& link_paths = known_link_paths_[{file.st_dev, file.st_ino}];
  is_stale =
      std::erase_if(link_paths, [&](const std::string& path) { return !is_link_to_file(path, file); }) > 0;
  return link_paths;
}

HardLinks::PathSet HardLinks::list_known_links(const struct stat& file) {
  bool is_stale = false;
  return known_link_paths_.contains({file.st_dev, file.st_ino}) ? get_known_link_paths(file, is_stale)
                                                                : PathSet();
}

// Returns true as soon as every hard link to `file` is known.
bool HardLinks::search_directory(const std::string& path, const struct stat& file,
                                 std::set<FileId>& visited) try {
  const Fd directory = open_no_symlinks(AT_FDCWD, path, O_PATH | O_DIRECTORY);
  const auto directory_status = directory ? get_file_status(".", directory.get()) : std::nullopt;
  // A directory that is mounted twice must not have its files counted twice.
  if (!directory_status || !visited.emplace(directory_status->st_dev, directory_status->st_ino).second)
    return false;
  const std::vector<DirectoryEntry> entries = list_directory(".", directory.get());
  for (const DirectoryEntry& entry : entries) {
    const auto status = entry.type != S_IFDIR ? get_file_status(entry.name, directory.get()) : std::nullopt;
    if (!status || (status->st_nlink == 1 && !is_same_file(*status, file))) continue;
    PathSet& link_paths = known_link_paths_[{status->st_dev, status->st_ino}];
    link_paths.insert(join_path(path, entry.name));
    if (is_same_file(*status, file) && link_paths.size() == file.st_nlink) return true;
  }
  return std::ranges::any_of(entries, [&](const DirectoryEntry& entry) {
    return entry.type == S_IFDIR && search_directory(join_path(path, entry.name), file, visited);
  });
} catch (const Error&) {
  return false;  // Hard links in an unreadable directory count as unwritable.
}

HardLinks::PathSet HardLinks::find_link_paths(const std::string& path, const struct stat& file) {
  const ScopedDacReadSearch search_capability;
  bool is_stale = false;
  PathSet link_paths = get_known_link_paths(file, is_stale);
  // Every link, unlink and rename of a file updates its ctime. Renaming a directory makes a recorded path
  // stale instead.
  const bool is_unchanged = is_within(path, searched_root_) && !is_stale &&
                            std::pair(file.st_ctim.tv_sec, file.st_ctim.tv_nsec) <
                                std::pair(search_time_.tv_sec, search_time_.tv_nsec);
  if (link_paths.size() == file.st_nlink || is_unchanged) return link_paths;

  PathSet& found_paths = known_link_paths_[{file.st_dev, file.st_ino}];
  found_paths.clear();
  timespec start_time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &start_time);
  std::set<FileId> visited;
  std::string_view root = path;
  while (root.size() > 1 && checker_.rules().find_writable_root(get_parent_directory(root)) != nullptr) {
    root = get_parent_directory(root);
    if (search_directory(std::string(root), file, visited)) return found_paths;
  }
  searched_root_ = root;
  search_time_ = start_time;
  return found_paths;
}

bool HardLinks::is_writable_without_checks(const std::string& path) {
  return !checker_.find_deny_reason(path, FileChange::write) && !git_.has_write_checks(path);
}

ErrnoOr<void> HardLinks::prepare_write(const ResolvedPath& resolved, ContentMode content_mode) {
  if (!has_other_hard_links(resolved)) return {};
  const struct stat status = *resolved.get_status();
  // An ephemeral root is a separate mount, so no hard link in it refers to a file outside.
  const WritableRoot* root = checker_.rules().find_writable_root(resolved.path);
  if (root == nullptr || checker_.is_private_ephemeral_root(root)) return {};
  if (faccessat(resolved.dir_fd.get(), resolved.component.c_str(), W_OK, AT_EMPTY_PATH | AT_EACCESS) != 0)
    return Errno(errno);

  PathSet link_paths = find_link_paths(resolved.path, status);
  std::erase_if(link_paths, [&](const std::string& path) {
    return path != resolved.path && !is_writable_without_checks(path);
  });
  if (link_paths.size() == status.st_nlink) return {};
  try {
    if (resolved.component.empty()) fail("it cannot be replaced with a copy through a file descriptor");
    replace_with_copy(resolved, status, content_mode);
  } catch (const Error& error) {
    return denials_.deny(
        Access::write, resolved.path,
        make_built_in_denial(
            RuleId::hard_link,
            format_text("it is a hard link to a file that may be outside the writable paths, and {}",
                        error.what()),
            "replace it with a copy first"));
  }
  link_paths.erase(resolved.path);
  for (const std::string& path : link_paths) relink_path(resolved, path, status);
  denials_.add_notice(
      format_text("{} is now a separate copy: it had hard links that commands may not write to, and those "
                  "keep the old bytes",
                  denials_.shorten_path(resolved.path)));
  return {};
}

}  // namespace cordon::broker
