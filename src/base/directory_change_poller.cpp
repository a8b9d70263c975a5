#include "base/directory_change_poller.h"

#include <sys/stat.h>

#include <utility>

namespace cordon {

timespec get_file_clock_time() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now;
}

bool is_before(const timespec& left, const timespec& right) {
  return std::pair(left.tv_sec, left.tv_nsec) < std::pair(right.tv_sec, right.tv_nsec);
}

Strings DirectoryChangePoller::poll_changes() {
  const timespec previous_poll_time = std::exchange(last_poll_time, get_file_clock_time());
  Strings changed;
  for (const std::string& directory : directories) {
    struct stat status{};
    if (lstat(directory.c_str(), &status) == 0 && !is_before(status.st_ctim, previous_poll_time))
      changed.push_back(directory);
  }
  return changed;
}

}  // namespace cordon
