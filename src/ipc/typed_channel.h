// One end of a connection between two of cordon's processes, with a message type for each direction.
#pragma once

#include "ipc/channel.h"
#include "ipc/message.h"

namespace cordon {

template <typename Outgoing, typename Incoming>
class TypedChannel {
 public:
  using Peer = TypedChannel<Incoming, Outgoing>;

  TypedChannel() = default;
  explicit TypedChannel(Fd socket) : channel_(std::move(socket)) {}

  static std::pair<TypedChannel, Peer> make_pair() {
    auto [first, second] = Channel::make_pair();
    return {TypedChannel(first.release()), Peer(second.release())};
  }

  // Returns false if `message` was not sent, as when the peer has closed its end or `message` exceeds the
  // limits of `Channel`. Threads may send concurrently.
  bool send(const Outgoing& message) const {
    EncodedMessage encoded = Codec<Outgoing>::encode(message);
    return channel_.send(std::move(encoded.bytes), encoded.fds);
  }

  // Blocks until a message arrives. Returns nullopt if the peer has closed its end. Throws an `Error` with
  // EPROTO if the message is not an `Incoming`.
  std::optional<Incoming> receive() const {
    std::optional<Datagram> datagram = channel_.receive();
    if (!datagram) return std::nullopt;
    return Codec<Incoming>::decode(datagram->bytes, std::move(datagram->fds));
  }

  // Returns true if `receive` would not block.
  bool is_ready() const { return channel_.is_ready(); }

  int fd() const { return channel_.fd(); }
  Fd release() { return channel_.release(); }
  void close() { channel_.close(); }

 private:
  Channel channel_;
};

}  // namespace cordon
