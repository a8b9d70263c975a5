// The result of resolving a calling thread's path. The policy check and the syscall use the same
// ResolvedPath, so the kernel never resolves the original path a second time.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>

#include "base/fd.h"
#include "base/file_state.h"
#include "base/text.h"
#include "broker/transport/errno_or.h"

namespace cordon::broker {

struct ResolvedPath {
  Fd dir_fd;              // The parent directory, or the file itself if `component` is empty.
  std::string component;  // The last path component, which may be "." or "..".
  std::string path;       // Canonical and absolute. If `component` is empty, the path that /proc reports.
  bool has_trailing_slash = false;
  bool has_proc_symlink = false;  // Resolution followed a symlink whose target differs for each process.

  bool is_from_writable_fd = false;  // The file was reached through a task's writable fd.
  size_t mount_index = 0;            // See MountEmulation.

  Strings symlinks;  // The symlinks followed, if LookupOptions::records_symlinks was set.

  bool is_dot_or_dot_dot() const { return component == "." || component == ".."; }

  // Returns `component` with its trailing slash, for syscalls that never follow a final symlink and interpret
  // the slash themselves.
  std::string get_original_component() const { return has_trailing_slash ? component + "/" : component; }

  // Does not follow a symlink. A successful result is cached.
  const ErrnoOr<struct stat>& get_status() const;

  // Call after the file has been replaced.
  void refresh_status() const {
    forget_status();
    get_status();
  }
  void forget_status() const { cached_status = Errno(ENOENT); }

  // Returns an O_PATH fd for the file.
  ErrnoOr<Fd> open_path_fd() const;

  // Returns the entry `sibling_name` in the same directory.
  ResolvedPath get_sibling(const std::string& sibling_name) const;

  // Fails if no name can be looked up in `dir_fd`.
  ErrnoOr<void> check_directory_lookup() const;

  // Fails with `exists_errno` if the entry exists, and with the errno of the lookup unless that is ENOENT.
  ErrnoOr<void> check_absent(int exists_errno) const;

  mutable ErrnoOr<struct stat> cached_status = Errno(ENOENT);
};

// For a canonical `path`. If its directory cannot be opened, `dir_fd` is invalid.
ResolvedPath resolve_canonical_path(const std::string& path);

// Returns true if `first` and `second` are on the same mount, as rename and link require.
bool is_on_same_mount(const ResolvedPath& first, const ResolvedPath& second);

// Returns false for access mode 3, which requires write permission but cannot write, and which the kernel
// does not count as a writer.
bool grants_write_access(uint64_t open_flags);

}  // namespace cordon::broker
