// The transport under `TypedChannel`: datagrams with attached fds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fd.h"

namespace cordon {

struct Datagram {
  std::string bytes;  // Never empty.
  std::vector<Fd> fds;
};

// One end of a socket pair that preserves message boundaries, so threads may send concurrently.
class Channel {
 public:
  static constexpr size_t kMaxBytes = 32 << 10;
  static constexpr size_t kMaxFds = 16;

  Channel() = default;
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}
  static std::pair<Channel, Channel>
  make_pair();  // `bytes` must not be empty, which reads as EOF. Returns false if the message was not sent,
                // for example because the peer has closed its end.
  bool send(std::string bytes, const std::vector<int>& fds = {}) const;

  // Blocks until a message arrives. Returns nullopt if the peer has closed its end or the message is
  // over `kMaxBytes`.
  std::optional<Datagram> receive() const;

  // Returns whether `receive` would return without blocking.
  bool is_ready() const;

  int fd() const { return socket_.get(); }
  Fd release() { return std::move(socket_); }
  void close() { socket_.reset(); }

 private:
  Fd socket_;
};

}  // namespace cordon
