// Temporarily raises CAP_DAC_READ_SEARCH. A command can chmod its own directory to remove search permission
// and keep working inside it. The broker must still inspect the files that the rules depend on, so it raises
// the capability for those lookups only.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>

namespace cordon {

// Affects only the calling thread. Does nothing unless the capability is in the permitted set.
class ScopedDacReadSearch {
 public:
  ScopedDacReadSearch();
  ~ScopedDacReadSearch();
  ScopedDacReadSearch(const ScopedDacReadSearch&) = delete;
  ScopedDacReadSearch& operator=(const ScopedDacReadSearch&) = delete;

 private:
  bool is_raised_;
};

// Returns 0 if `path` exists, else an errno. Retries with CAP_DAC_READ_SEARCH after EACCES.
inline int check_path_exists(const std::string& path) {
  const auto try_access = [&] {
    return faccessat(AT_FDCWD, path.c_str(), F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS) == 0 ? 0 : errno;
  };
  if (const int error = try_access(); error != EACCES) return error;
  const ScopedDacReadSearch capability;
  return try_access();
}

}  // namespace cordon
