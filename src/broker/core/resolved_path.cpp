#include "broker/core/resolved_path.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"

namespace cordon::broker {
namespace {

uint64_t get_mount_id(const Fd& file) {
  struct statx status{};
  check_syscall(statx(file.get(), "", AT_EMPTY_PATH, STATX_MNT_ID, &status), "get the mount ID of a file");
  return status.stx_mnt_id;
}

}  // namespace

const ErrnoOr<struct stat>& ResolvedPath::get_status() const {
  if (!cached_status && fstatat(dir_fd.get(), component.c_str(), &cached_status.emplace(),
                                AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0)
    cached_status = Errno(errno);
  return cached_status;
}

ErrnoOr<Fd> ResolvedPath::open_path_fd() const {
  return to_errno_or(component.empty()
                         ? dir_fd.duplicate()
                         : Fd(openat(dir_fd.get(), component.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)));
}

ResolvedPath ResolvedPath::get_sibling(const std::string& sibling_name) const {
  return {dir_fd.duplicate(), sibling_name, join_path(get_parent_directory(path), sibling_name)};
}

ErrnoOr<void> ResolvedPath::check_directory_lookup() const {
  const ResolvedPath directory = get_sibling(".");
  RETURN_IF_ERROR(directory.get_status());
  return {};
}

ErrnoOr<void> ResolvedPath::check_absent(int exists_errno) const {
  const auto& status = get_status();
  if (has_errno(status, ENOENT)) return {};
  return Errno(status.error_or(exists_errno));
}

ResolvedPath resolve_canonical_path(const std::string& path) {
  return {open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(path)), O_PATH | O_DIRECTORY),
          std::string(get_basename(path)), path};
}

bool is_on_same_mount(const ResolvedPath& first, const ResolvedPath& second) {
  return first.mount_index == second.mount_index && get_mount_id(first.dir_fd) == get_mount_id(second.dir_fd);
}

bool grants_write_access(uint64_t open_flags) {
  return (open_flags & O_ACCMODE) == O_WRONLY || (open_flags & O_ACCMODE) == O_RDWR;
}

}  // namespace cordon::broker
