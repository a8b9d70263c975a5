#include "proxy/relay/relay.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/format.h"
#include "proxy/io/splice.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

// Pipe buffers count against a per-user limit shared with the user's other processes.
constexpr size_t kMaxPipes = 8;

// A splice pipe borrowed from a pool only while bytes are in transit, so an idle connection holds no pipe.
class PooledPipe {
 public:
  PooledPipe() {
    if (!get_idle_pipes().empty()) {
      pipe_ = std::move(get_idle_pipes().back());
      get_idle_pipes().pop_back();
    } else if (pipe_count_ < kMaxPipes) {
      pipe_ = make_splice_pipe();
      if (*this) ++pipe_count_;
    }
  }
  PooledPipe(const PooledPipe&) = delete;
  ~PooledPipe() {
    if (*this && buffered_bytes == 0) get_idle_pipes().push_back(std::move(pipe_));
    if (buffered_bytes != 0) --pipe_count_;
  }

  explicit operator bool() const { return static_cast<bool>(pipe_[0]); }
  int read_fd() const { return pipe_[0].get(); }
  int write_fd() const { return pipe_[1].get(); }

  size_t buffered_bytes = 0;

 private:
  static std::vector<std::array<Fd, 2>>& get_idle_pipes() {
    static std::vector<std::array<Fd, 2>> pipes;
    return pipes;
  }
  static inline size_t pipe_count_ = 0;
  std::array<Fd, 2> pipe_;
};

Task<> drain_pipe(PooledPipe& pipe, Stream& destination) {
  while (pipe.buffered_bytes > 0) {
    const ssize_t count = splice_bytes(pipe.read_fd(), destination.fd(), pipe.buffered_bytes);
    if (count > 0) {
      pipe.buffered_bytes -= count;
    } else if (errno == EAGAIN) {
      co_await destination.wait_for_send_buffer();
    } else {
      throw Error("cannot write: the peer has closed the connection", EPIPE);
    }
  }
}

// Reads more of a partly received head. Throws ProxyError after `kHeadTimeout`.
Task<bool> read_with_head_timeout(Stream& stream) {
  stream.set_deadline(kHeadTimeout);
  try {
    co_return co_await stream.read_more();
  } catch (const Error& failure) {
    if (failure.error_number() != ETIME) throw;
    throw ProxyError(format_text("a header took over {} seconds to arrive", kHeadTimeout.count()), ETIME);
  }
}

Task<> forward_buffered_bytes(Stream& source, Stream& destination, Filter* filter) {
  std::string output;
  if (filter != nullptr && filter->passthrough_byte_count() >= source.read_buffer.size()) {
    filter->skip_bytes(source.read_buffer.size());
    output.swap(source.read_buffer);
    source.clear_deadline();
  } else if (filter != nullptr) {
    std::string_view input = source.read_buffer;
    filter->feed_input(input, output);
    std::string(input).swap(source.read_buffer);  // Also frees the buffer's capacity.
    if (!output.empty()) source.clear_deadline();
  } else {
    output.swap(source.read_buffer);
  }
  co_await destination.write(output);
}

Detached relay_in_background(Stream& source, Stream& destination, Event& ended) {
  co_await relay_until_eof(source, destination, nullptr);
  ended.set();
}

}  // namespace

Task<bool> relay_bytes(Stream& source, Stream& destination, Filter* filter) {
  while (true) {
    if (!source.read_buffer.empty()) co_await forward_buffered_bytes(source, destination, filter);
    if (filter != nullptr && filter->is_finished()) co_return true;
    const uint64_t passthrough_bytes =
        filter != nullptr ? filter->passthrough_byte_count() : Filter::kUnlimitedBytes;
    if (passthrough_bytes > 0 && !source.cipher && !destination.cipher) {
      co_await source.wait_readable();
      PooledPipe pipe;
      if (pipe) {
        const ssize_t count =
            splice_bytes(source.fd(), pipe.write_fd(), std::min<uint64_t>(passthrough_bytes, kPipeSize));
        if (count > 0) {
          pipe.buffered_bytes = count;
          if (filter != nullptr) filter->skip_bytes(count);
          co_await drain_pipe(pipe, destination);
          continue;
        }
        // splice also stops at TCP urgent data, which only an ordinary read can get past.
        if (count < 0 && errno != EAGAIN) fail_errno("read");
      }
    }
    Task<bool> reading = filter != nullptr && filter->has_buffered_input() ? read_with_head_timeout(source)
                                                                           : source.read_more();
    const bool is_open = co_await reading;
    if (!is_open) co_return false;
  }
}

Task<> relay_until_eof(Stream& source, Stream& destination, Filter* filter) {
  try {
    co_await relay_bytes(source, destination, filter);
    destination.shut_down_write();
  } catch (const ProxyError&) {
    throw;
  } catch (const Error& failure) {
    if (failure.error_number() == EPIPE) {
      // Data that `destination` sent before closing, such as an early error response to an upload, may still
      // be in transit.
      source.set_deadline(kHeadTimeout);
    } else if (failure.error_number() != ECANCELED) {
      source.abort();
      destination.abort();
    }
  }
}

Task<> run_tunnel(Stream& client, Stream& server, Filter* filter) {
  Event responses_ended;
  relay_in_background(server, client, responses_ended);
  std::optional<std::string> error_reply;
  try {
    co_await relay_until_eof(client, server, filter);
  } catch (const ProxyError& proxy_error) {
    error_reply = filter->format_error_reply(proxy_error.error_number(), proxy_error.what());
    client.interrupt(ECANCELED);
    server.interrupt(ECANCELED);
  }
  co_await responses_ended.wait();
  if (error_reply) co_await client.send_and_close(*error_reply);
}

Task<std::optional<HttpHead>> read_head(Stream& stream, HttpScanner& scanner) {
  while (true) {
    std::string_view input = stream.read_buffer;
    std::optional<HttpHead> head = scanner.scan_head(input);
    std::string(input).swap(stream.read_buffer);
    if (head) {
      stream.clear_deadline();
      co_return head;
    }
    Task<bool> reading = scanner.has_buffered_input() ? read_with_head_timeout(stream) : stream.read_more();
    const bool is_open = co_await reading;
    if (!is_open) co_return std::nullopt;
  }
}

}  // namespace cordon::proxy
