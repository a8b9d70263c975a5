#include "base/file_state.h"

#include <csignal>

namespace cordon {

std::optional<bool> is_open_for_writing(const Fd& file) {
  // The kernel grants a read lease only while there is no writer. A writer that opens the file during the
  // lease would raise SIGIO, so use SIGURG instead.
  if (fcntl(file.get(), F_SETSIG, SIGURG) != 0) return std::nullopt;
  if (fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0)
    return errno == EAGAIN ? std::optional(true) : std::nullopt;
  fcntl(file.get(), F_SETLEASE, F_UNLCK);
  return false;
}

}  // namespace cordon
