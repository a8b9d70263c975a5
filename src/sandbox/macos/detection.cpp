#include "sandbox/detection.h"

#include <unistd.h>

// No public header declares this symbol.
extern "C" int sandbox_check(pid_t pid, const char* operation, int filter, ...);

namespace cordon {

// Without an operation, sandbox_check returns 1 for a process that has any profile.
bool is_inside_sandbox() {
  return sandbox_check(getpid(), nullptr, 0) == 1;
}

}  // namespace cordon
