#include "base/macos/linux_calls.h"

#include <algorithm>
#include <array>

namespace cordon {

int pipe2(int* fds, int flags) {
  if (pipe(fds) != 0) return -1;
  for (const int fd : {fds[0], fds[1]}) {
    if ((flags & O_CLOEXEC) != 0) fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, flags & O_NONBLOCK);
  }
  return 0;
}

// Callers pass either a full path or their own environment, so which PATH is searched does not matter.
int execvpe(const char* program, char* const* arguments, char* const* environment) {
  char** saved_environment = environ;
  environ = const_cast<char**>(environment);
  execvp(program, arguments);
  environ = saved_environment;
  return -1;
}

void explicit_bzero(void* bytes, size_t size) {
  std::fill_n(static_cast<volatile char*>(bytes), size, 0);
}

int clearenv() {
  static std::array<char*, 1> empty_environment{};
  environ = empty_environment.data();
  return 0;
}

}  // namespace cordon
