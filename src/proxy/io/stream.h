// A connected, non-blocking socket. Operations throw `Error` on an I/O error or an interrupt.
#pragma once

#include <string>
#include <string_view>

#include "proxy/io/event_loop.h"

namespace cordon::proxy {

// Encryption layer between a Stream and its socket. Performs no I/O itself.
class Cipher {
 public:
  virtual ~Cipher() = default;

  // Decrypts `received` and appends the result to `plaintext`. Throws `Error`.
  virtual void decrypt(std::string_view received, std::string& plaintext) = 0;
  // `encrypt` and `close` append to `pending_output`.
  virtual void encrypt(std::string_view plaintext) = 0;
  virtual void close() = 0;

  std::string pending_output;    // Ciphertext not yet sent.
  bool has_peer_closed = false;  // The peer sent close_notify, so its data was not truncated.
};

class Stream : public AsyncFd {
 public:
  using AsyncFd::AsyncFd;

  std::string read_buffer;  // Bytes received but not yet consumed.
  std::unique_ptr<Cipher> cipher;

  // Appends to `read_buffer`. Returns false at EOF.
  Task<bool> read_more();
  // Consumes and returns exactly `count` bytes.
  Task<std::string> read(size_t count);
  Task<> write(std::string_view bytes);
  // Waits until a write that failed with EAGAIN can be retried. `get_stalled_write_count` counts such waits
  // across all streams.
  Task<> wait_for_send_buffer();
  static size_t get_stalled_write_count();

  // Interrupts the stream with ETIME after `delay`, unless the deadline is cleared first. Keeps an existing
  // deadline. The stream must not be moved while a deadline is set.
  void set_deadline(Clock::duration delay);
  void clear_deadline() { deadline_.stop(); }

  void shut_down_write();
  // Like `shut_down_write`, but first sends close_notify if, and only if, `source` received one.
  Task<> propagate_eof(const Stream& source);
  // Makes close send a TCP reset, so that the peer cannot mistake a failure for a complete stream.
  void abort();
  // Sends `reply`, then discards input until EOF, because closing with unread data would reset the connection
  // and could lose `reply`.
  Task<> send_and_close(std::string reply);

 private:
  Task<> send_all(std::string_view bytes);

  Timer deadline_;
};

// Waits until either stream has data or EOF, without reading. Returns whether `first` does.
Task<bool> wait_for_first_readable(Stream& first, Stream& second);

// Deadlines must not expire while the sandbox's processes are stopped for a prompt.
void suspend_deadlines(bool suspended);

}  // namespace cordon::proxy
