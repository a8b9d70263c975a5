// macOS has no splice(2), so the relay falls back to reads and writes.
#include "proxy/io/splice.h"

namespace cordon::proxy {

std::array<Fd, 2> make_splice_pipe() {
  return {};
}

ssize_t splice_bytes(int /*from*/, int /*to*/, size_t /*most*/) {
  errno = ENOSYS;
  return -1;
}

}  // namespace cordon::proxy
