// Lets the owner work in a directory whose mode denies that.
#pragma once

#include <sys/stat.h>

#include <optional>

#include "base/fd.h"
#include "base/file_state.h"

namespace cordon {

// Adds `permissions` to the mode of `directory` while in scope. Does nothing if that fails.
class ScopedDirectoryAccess {
 public:
  ScopedDirectoryAccess(Fd directory, mode_t permissions) : directory_(std::move(directory)) {
    struct stat status{};
    if (fstat(fd(), &status) == 0 && status.st_uid == geteuid() &&
        (status.st_mode & permissions) != permissions &&
        chmod(get_proc_fd_path(directory_).c_str(), status.st_mode | permissions) == 0)
      original_mode_ = status.st_mode & 07777;
  }
  ~ScopedDirectoryAccess() {
    if (original_mode_) chmod(get_proc_fd_path(directory_).c_str(), *original_mode_);
  }
  ScopedDirectoryAccess(const ScopedDirectoryAccess&) = delete;

  int fd() const { return directory_.get(); }

 private:
  Fd directory_;
  std::optional<mode_t> original_mode_;
};

}  // namespace cordon
