// The types from which a protocol's messages are built. A message is a plain struct, and the messages of one
// direction of a channel are the alternatives of a std::variant.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/fd.h"

namespace cordon {

// A message field that passes an fd. The sender's copy borrows the fd, and the receiver's owns it.
class AttachedFd {
 public:
  AttachedFd() = default;
  static AttachedFd borrow(int fd) { return {fd, nullptr}; }
  static AttachedFd adopt(Fd fd) {
    const int raw = fd.get();
    return {raw, std::make_shared<Fd>(std::move(fd))};
  }

  int get() const { return raw_; }
  // Returns an invalid `Fd` unless this object owns the fd.
  Fd take() {
    raw_ = -1;
    return owned_ ? std::move(*owned_) : Fd();
  }

 private:
  AttachedFd(int raw, std::shared_ptr<Fd> owned) : raw_(raw), owned_(std::move(owned)) {}

  int raw_ = -1;
  // Shared only to make the class copyable: Boost.PFR cannot count a field that is an optional of a move-only
  // type.
  std::shared_ptr<Fd> owned_;
};

inline AttachedFd attach_fd(int fd) {
  return AttachedFd::borrow(fd);
}
inline AttachedFd attach_fd(const Fd& fd) {
  return AttachedFd::borrow(fd.get());
}

struct EncodedMessage {
  std::string bytes;
  std::vector<int> fds;  // Borrowed.
};

// Defined in ipc/codec.h. A protocol's .cpp file instantiates it with `template struct Codec<T>;`.
// An enum in `T` must count from 0 and have a `constexpr E get_last_enumerator(E)` beside it.
template <typename T>
struct Codec {
  static EncodedMessage encode(const T& value);
  // Throws an `Error` with EPROTO unless `bytes` and `fds` are exactly one `T`.
  static T decode(std::string_view bytes, std::vector<Fd> fds = {});
};

// Calls the handler that accepts the alternative in `message`. An unhandled alternative is a compile error.
template <typename Variant, typename... Handlers>
decltype(auto) dispatch_message(Variant&& message, Handlers... handlers) {
  struct Visitor : Handlers... {
    using Handlers::operator()...;
  };
  return std::visit(Visitor{std::move(handlers)...}, std::forward<Variant>(message));
}

}  // namespace cordon
