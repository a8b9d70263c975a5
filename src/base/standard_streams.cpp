#include "base/standard_streams.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"

namespace cordon {

void reserve_standard_fds() {
  for (const int stream_fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream_fd, F_GETFD) < 0)
      check_syscall(open("/dev/null", O_RDONLY | O_CLOEXEC), "open", "/dev/null");
  }
}

void release_standard_streams() {
  for (const int stream_fd : {STDIN_FILENO, STDOUT_FILENO}) {
    struct stat status{};
    if (fstat(stream_fd, &status) != 0 || (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode))) continue;
    const Fd dev_null(check_syscall(open("/dev/null", O_RDWR | O_CLOEXEC), "open", "/dev/null"));
    check_syscall(dup2(dev_null.get(), stream_fd), "redirect a standard stream to /dev/null");
  }
}

}  // namespace cordon
