#include "ipc/channel.h"

#include "base/error.h"
#include "ipc/socket_message.h"

namespace cordon {

std::pair<Channel, Channel> Channel::make_pair() {
  std::array<int, 2> ends{};
  check_syscall(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "create a socket pair");
  return {Channel(Fd(ends[0])), Channel(Fd(ends[1]))};
}

bool Channel::send(std::string bytes, const std::vector<int>& fds) const {
  if (bytes.size() > kMaxBytes || fds.size() > kMaxFds) return false;
  const SocketMessage sent(bytes, fds);
  if (TEMP_FAILURE_RETRY(sendmsg(fd(), &sent.header, MSG_NOSIGNAL)) >= 0) return true;
  // The peer could wait forever for this message, so shut the socket down to make it see EOF instead.
  if (errno == ENOMEM || errno == ENOBUFS || errno == ETOOMANYREFS) shutdown(fd(), SHUT_RDWR);
  return false;
}

std::optional<Datagram> Channel::receive() const {
  std::array<char, kMaxBytes> bytes;
  SocketMessage received(bytes.data(), bytes.size());
  ssize_t length = TEMP_FAILURE_RETRY(recvmsg(fd(), &received.header, MSG_CMSG_CLOEXEC));
  // A peer that closed with unread messages causes one ECONNRESET, ahead of the messages that it had sent.
  if (length < 0 && errno == ECONNRESET)
    length = TEMP_FAILURE_RETRY(recvmsg(fd(), &received.header, MSG_CMSG_CLOEXEC));
  if (length < 0) return std::nullopt;

  std::vector<Fd> fds = received.take_fds();
  if (length == 0 || (received.header.msg_flags & MSG_TRUNC) != 0) return std::nullopt;
  return Datagram{{bytes.data(), static_cast<size_t>(length)}, std::move(fds)};
}

}  // namespace cordon
