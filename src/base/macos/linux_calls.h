// Linux C library features that the shared sources use and macOS lacks. CMake includes this header in every
// file.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

// macOS has no path-only fd. O_RDONLY is its weakest access mode.
#define O_PATH O_RDONLY
#define st_atim st_atimespec
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#define CLOCK_REALTIME_COARSE CLOCK_REALTIME
#define TCP_KEEPIDLE TCP_KEEPALIVE
#define TEMP_FAILURE_RETRY(call) ::cordon::until_not_interrupted([&] { return (call); })

extern "C" char** environ;

namespace cordon {

template <typename Call>
auto until_not_interrupted(const Call& call) {
  for (;;) {
    const auto result = call();
    if (result != -1 || errno != EINTR) return result;
  }
}

// Sets `flags` non-atomically. No spawned program inherits `fds` meanwhile, because `restrict_inherited_fds`
// lists the inherited fds explicitly.
int pipe2(int* fds, int flags);
int execvpe(const char* program, char* const* arguments, char* const* environment);
void explicit_bzero(void* bytes, size_t size);
int clearenv();

}  // namespace cordon
