#include "proxy/io/stream.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/error.h"

namespace cordon::proxy {
namespace {

constexpr size_t kReadSize = 16 << 10;
// Larger, because encrypted bodies cannot be spliced and are read too.
constexpr size_t kCipherReadSize = 128 << 10;
constexpr std::chrono::seconds kLingerTimeout{1};

Clock::time_point suspended_until;
size_t stalled_write_count = 0;

bool is_stream_readable(const Stream& stream) {
  pollfd poll_fd{stream.fd(), POLLIN, 0};
  return !stream.read_buffer.empty() || poll(&poll_fd, 1, 0) > 0;
}

Detached signal_when_readable(Stream& stream, Event& readable_event, Event& ended) {
  try {
    while (!is_stream_readable(stream)) co_await stream.wait_readable();
  } catch (const Error&) {
    // Interrupted because the other stream became readable first.
  }
  readable_event.set();
  ended.set();
}

}  // namespace

Task<bool> wait_for_first_readable(Stream& first, Stream& second) {
  Event readable_event;
  std::array<Event, 2> ended_events;
  signal_when_readable(first, readable_event, ended_events[0]);
  signal_when_readable(second, readable_event, ended_events[1]);
  co_await readable_event.wait();
  first.interrupt(ECANCELED);
  second.interrupt(ECANCELED);
  for (Event& ended : ended_events) co_await ended.wait();
  first.clear_interrupt();
  second.clear_interrupt();
  co_return is_stream_readable(first);
}

void suspend_deadlines(bool suspended) {
  suspended_until = suspended ? Clock::time_point::max() : Clock::now();
}

Task<bool> Stream::read_more() {
  // All streams share one buffer, so an idle stream uses no buffer memory.
  static std::array<char, kCipherReadSize> buffer;
  while (!cipher || !cipher->has_peer_closed) {
    co_await wait_readable();
    const ssize_t count = recv(fd(), buffer.data(), cipher ? kCipherReadSize : kReadSize, 0);
    if (count < 0 && errno == EAGAIN) continue;
    const std::string_view received(buffer.data(), check_syscall(count, "read"));
    if (received.empty()) break;
    const size_t previous_size = read_buffer.size();
    if (cipher) {
      cipher->decrypt(received, read_buffer);
    } else {
      read_buffer += received;
    }
    if (read_buffer.size() > previous_size) co_return true;
  }
  co_return false;
}

Task<std::string> Stream::read(size_t count) {
  while (read_buffer.size() < count) {
    const bool is_open = co_await read_more();
    if (!is_open) throw Error("the connection was closed early", ECONNRESET);
  }
  std::string bytes = read_buffer.substr(0, count);
  read_buffer.erase(0, count);
  co_return bytes;
}

Task<> Stream::write(std::string_view bytes) {
  if (!cipher) co_return co_await send_all(bytes);
  cipher->encrypt(bytes);
  // A concurrent read may append to `pending_output` while the send is suspended.
  const std::string ciphertext = std::exchange(cipher->pending_output, {});
  co_await send_all(ciphertext);
}

Task<> Stream::send_all(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      co_await wait_for_send_buffer();
    } else {
      throw Error("cannot write: the peer has closed the connection", EPIPE);
    }
  }
}

Task<> Stream::wait_for_send_buffer() {
  struct StallCounter {
    StallCounter() { ++stalled_write_count; }
    ~StallCounter() { --stalled_write_count; }
  };
  const StallCounter stall;
  co_await wait_writable();
}

size_t Stream::get_stalled_write_count() {
  return stalled_write_count;
}

void Stream::set_deadline(Clock::duration delay) {
  if (deadline_.is_running()) return;
  deadline_.start(delay, [this, delay, start = Clock::now()] {
    clear_deadline();
    if (suspended_until > start) return set_deadline(delay);
    interrupt(ETIME);
  });
}

void Stream::shut_down_write() {
  shutdown(fd(), SHUT_WR);
}

Task<> Stream::propagate_eof(const Stream& source) {
  if (cipher && source.cipher && source.cipher->has_peer_closed) {
    cipher->close();
    try {
      co_await write("");
    } catch (const Error&) {
      // The peer closed without waiting for close_notify.
    }
  }
  shut_down_write();
}

void Stream::abort() {
  const linger zero_linger{1, 0};
  setsockopt(fd(), SOL_SOCKET, SO_LINGER, &zero_linger, sizeof zero_linger);
  interrupt(ECONNABORTED);
}

Task<> Stream::send_and_close(std::string reply) {
  clear_interrupt();
  clear_deadline();
  set_deadline(kLingerTimeout);
  co_await write(reply);
  if (cipher) {
    cipher->close();
    co_await write("");
  }
  shut_down_write();
  for (bool is_open = true; is_open; read_buffer.clear()) is_open = co_await read_more();
}

}  // namespace cordon::proxy
