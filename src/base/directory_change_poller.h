// Detects changes to a few directories by polling their ctimes. Merely closing an inotify fd takes longer
// than a launch.
#pragma once

#include <ctime>

#include "base/text.h"

namespace cordon {

// Returns the current time on the coarse clock that the kernel uses for file timestamps.
timespec get_file_clock_time();
bool is_before(const timespec& left, const timespec& right);

struct DirectoryChangePoller {
  Strings directories;
  timespec last_poll_time = get_file_clock_time();

  // Returns the directories that may have changed since the previous poll.
  Strings poll_changes();
};

}  // namespace cordon
