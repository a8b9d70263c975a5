// A pipe with both ends close-on-exec.
#pragma once

#include <array>

#include "base/error.h"
#include "base/fd.h"

namespace cordon {

struct Pipe {
  Pipe() {
    std::array<int, 2> fds{};
    check_syscall(pipe2(fds.data(), O_CLOEXEC), "create a pipe");
    reader = Fd(fds[0]);
    writer = Fd(fds[1]);
  }

  Fd reader;
  Fd writer;
};

}  // namespace cordon
