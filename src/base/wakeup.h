// An fd that a thread or signal handler makes readable to wake another thread's poll.
#pragma once

#include "base/pipe.h"

namespace cordon {

class Wakeup {
 public:
  Wakeup() {
    for (const Fd* pipe_end : {&pipe_.reader, &pipe_.writer}) fcntl(pipe_end->get(), F_SETFL, O_NONBLOCK);
  }

  int fd() const { return pipe_.reader.get(); }

  // A failed write is ignored: a full pipe is already readable.
  void set() const { [[maybe_unused]] const ssize_t count = write(pipe_.writer.get(), "", 1); }

  void clear() const {
    for (char byte = 0; read(fd(), &byte, 1) > 0;) continue;
  }

 private:
  Pipe pipe_;
};

}  // namespace cordon
