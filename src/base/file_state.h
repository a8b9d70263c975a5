// File identity, change detection, and detection of open writers.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "base/fd.h"

namespace cordon {

inline bool is_same_file(const struct stat& left, const struct stat& right) {
  return left.st_ino == right.st_ino && left.st_dev == right.st_dev;
}

// Returns false if fstat fails for either fd.
bool is_same_file(const Fd& left, const Fd& right);

// Returns "/proc/self/fd/N" for `fd`. Linux only.
std::string get_proc_fd_path(int fd);
inline std::string get_proc_fd_path(const Fd& file) {
  return get_proc_fd_path(file.get());
}

// Returns a string of inode, size and ctime, which differs after any change to the file. Empty if `path` does
// not exist.
std::string get_file_fingerprint(const std::string& path);

// Returns whether any process has `file` open or mapped for writing, or nullopt if the kernel cannot report
// that. `file` must be open read-only.
std::optional<bool> is_open_for_writing(const Fd& file);

}  // namespace cordon
