// Zero-copy transfer between sockets through a pipe, on platforms that support it.
#pragma once

#include <sys/types.h>

#include <array>

#include "base/fd.h"

namespace cordon::proxy {

inline constexpr size_t kPipeSize = 1 << 20;

// Returns the read end and the write end, or two invalid fds on failure.
std::array<Fd, 2> make_splice_pipe();

// One of the two fds must be an end of a splice pipe. Never blocks.
ssize_t splice_bytes(int source_fd, int destination_fd, size_t max_bytes);

}  // namespace cordon::proxy
