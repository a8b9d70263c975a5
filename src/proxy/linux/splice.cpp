#include "proxy/io/splice.h"

namespace cordon::proxy {

std::array<Fd, 2> make_splice_pipe() {
  std::array<int, 2> pipe_fds{};
  if (pipe2(pipe_fds.data(), O_NONBLOCK | O_CLOEXEC) != 0) return {};
  fcntl(pipe_fds[0], F_SETPIPE_SZ, kPipeSize);
  return {Fd(pipe_fds[0]), Fd(pipe_fds[1])};
}

ssize_t splice_bytes(int source_fd, int destination_fd, size_t max_bytes) {
  return splice(source_fd, nullptr, destination_fd, nullptr, max_bytes, SPLICE_F_NONBLOCK);
}

}  // namespace cordon::proxy
