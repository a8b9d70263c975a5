// The macOS channel. No Unix socket type there both preserves message boundaries and reports a closed peer,
// so this is a stream socket with a size prefix on each message.
#include "ipc/channel.h"

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/pipe.h"
#include "ipc/socket_message.h"

namespace cordon {
namespace {

constexpr int kStallTimeoutMilliseconds = 10'000;

struct FrameHeader {
  uint32_t size;
  uint32_t has_acknowledgement;  // If set, the message's last fd is an acknowledgement pipe.
};

bool wait_for_fd(int fd, short events) {
  pollfd poll_fd{fd, events, 0};
  return TEMP_FAILURE_RETRY(poll(&poll_fd, 1, kStallTimeoutMilliseconds)) > 0;
}

// Transfers the remaining `size` bytes of a partial message, even on a non-blocking socket. Shuts `fd` down
// if the peer stalls.
template <typename Transfer>
bool transfer_remainder(int fd, short events, char* bytes, size_t size, const Transfer& transfer) {
  while (size > 0) {
    const ssize_t count = wait_for_fd(fd, events) ? TEMP_FAILURE_RETRY(transfer(bytes, size)) : 0;
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
      shutdown(fd, SHUT_RDWR);
      errno = EPIPE;
      return false;
    }
    bytes += std::max<ssize_t>(count, 0);
    size -= std::max<ssize_t>(count, 0);
  }
  return true;
}

bool is_socket(int fd) {
  struct stat status{};
  return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode);
}

// Keeps concurrent senders from interleaving their bytes.
std::mutex& get_send_mutex(int fd) {
  static std::array<std::mutex, 64> locks;
  return locks.at(static_cast<unsigned>(fd) % locks.size());
}

}  // namespace

std::pair<Channel, Channel> Channel::make_pair() {
  std::array<int, 2> ends{};
  check_syscall(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "create a socket pair");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Channel(Fd(ends[0])), Channel(Fd(ends[1]))};
}

bool Channel::send(std::string bytes, const std::vector<int>& fds) const {
  if (bytes.size() > kMaxBytes || fds.size() > kMaxFds) return false;
  // The kernel garbage-collects a passed socket that is closed while in flight, so the sender waits until the
  // receiver closes this pipe.
  std::optional<Pipe> acknowledgement;
  std::vector<int> passed = fds;
  if (std::ranges::any_of(fds, is_socket)) passed.push_back(acknowledgement.emplace().writer.get());
  const FrameHeader header{static_cast<uint32_t>(bytes.size()), acknowledgement ? 1U : 0U};
  bytes.insert(0, reinterpret_cast<const char*>(&header), sizeof header);
  {
    const std::lock_guard lock(get_send_mutex(fd()));
    // The default 8 KiB send buffer would not hold one large message.
    const int buffer_size = 4 * kMaxBytes;
    setsockopt(fd(), SOL_SOCKET, SO_SNDBUF, &buffer_size, sizeof buffer_size);
    const SocketMessage sent(bytes, passed);
    const ssize_t count = TEMP_FAILURE_RETRY(sendmsg(fd(), &sent.header, MSG_NOSIGNAL));
    if (count < 0 && errno == ENOTCONN) errno = EPIPE;
    const auto send_some = [&](const char* source, size_t size) {
      return ::send(fd(), source, size, MSG_NOSIGNAL);
    };
    if (count < 0 ||
        !transfer_remainder(fd(), POLLOUT, bytes.data() + count, bytes.size() - count, send_some))
      return false;
  }
  if (!acknowledgement) return true;
  acknowledgement->writer.reset();
  wait_for_fd(acknowledgement->reader.get(), POLLIN);
  return true;
}

std::optional<Datagram> Channel::receive() const {
  FrameHeader header{};
  SocketMessage received(&header, sizeof header);
  ssize_t count = TEMP_FAILURE_RETRY(recvmsg(fd(), &received.header, 0));
  if (count <= 0) return std::nullopt;
  std::vector<Fd> fds = received.take_fds();
  for (const Fd& received_fd : fds) fcntl(received_fd.get(), F_SETFD, FD_CLOEXEC);

  const auto read_some = [&](char* destination, size_t size) { return recv(fd(), destination, size, 0); };
  if (!transfer_remainder(fd(), POLLIN, reinterpret_cast<char*>(&header) + count, sizeof header - count,
                          read_some) ||
      header.size == 0 || header.size > kMaxBytes) {
    return std::nullopt;
  }
  std::string bytes(header.size, '\0');
  if (!transfer_remainder(fd(), POLLIN, bytes.data(), bytes.size(), read_some)) return std::nullopt;
  if (header.has_acknowledgement != 0 && !fds.empty()) fds.pop_back();
  return Datagram{std::move(bytes), std::move(fds)};
}

}  // namespace cordon
