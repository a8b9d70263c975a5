#include "base/file_state.h"

#include "base/files.h"
#include "base/format.h"

namespace cordon {

std::string get_file_fingerprint(const std::string& path) {
  const auto status = get_file_status(path);
  if (!status) return "";
  return format_text("{} {} {}.{}", status->st_ino, status->st_size, status->st_ctim.tv_sec,
                     status->st_ctim.tv_nsec);
}

bool is_same_file(const Fd& left, const Fd& right) {
  struct stat left_status{};
  struct stat right_status{};
  return fstat(left.get(), &left_status) == 0 && fstat(right.get(), &right_status) == 0 &&
         is_same_file(left_status, right_status);
}

std::string get_proc_fd_path(int fd) {
  return "/proc/self/fd/" + std::to_string(fd);
}

}  // namespace cordon
