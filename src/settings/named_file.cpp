#include "settings/named_file.h"

#include <poll.h>

#include "base/error.h"
#include "base/files.h"

namespace cordon {
namespace {

constexpr int kWriterTimeoutMs = 1000;

// Returns the bytes that the check had to consume. Without a writer, a FIFO would read as an empty file and
// its rules would be lost.
std::string wait_for_writer(int fd, const std::string& path) {
  pollfd poll_fd{fd, POLLIN, 0};
  if (check_syscall(TEMP_FAILURE_RETRY(poll(&poll_fd, 1, kWriterTimeoutMs)), "read", path) > 0) return "";
  char byte = 0;
  const ssize_t count = read(fd, &byte, 1);  // EAGAIN means that a writer exists but has not written yet.
  if (count == 0) fail("cannot read {}: it is a FIFO, and no process has opened it for writing", path);
  return count > 0 ? std::string(1, byte) : "";
}

}  // namespace

NamedFile read_named_file(const std::string& path) {
  const Fd file(
      check_syscall(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), "read", path));
  struct stat status{};
  check_syscall(fstat(file.get(), &status), "read", path);
  std::string text = S_ISFIFO(status.st_mode) ? wait_for_writer(file.get(), path) : "";
  check_syscall(fcntl(file.get(), F_SETFL, 0), "read", path);
  const bool is_pipe = lseek(file.get(), 0, SEEK_CUR) < 0;
  text += read_all(file.get(), path);
  return {std::move(text), is_pipe};
}

}  // namespace cordon
