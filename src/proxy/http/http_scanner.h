// Finds message boundaries in an HTTP/1 stream without buffering the bodies.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proxy/filter.h"
#include "proxy/http/http_message.h"

namespace cordon::proxy {

// As a Filter, forwards the body of the last head that `scan_head` returned, and finishes at the end of that
// body.
class HttpScanner : public Filter {
 public:
  explicit HttpScanner(HttpSide side) : side_(side) {}

  // Call between bodies. Consumes bytes of the next head from `input`, and returns the head once complete.
  // Throws ProxyError.
  std::optional<HttpHead> scan_head(std::string_view& input);

  // Call for a response that has no body regardless of its header fields, such as a response to HEAD.
  void expect_no_body() { state_ = State::head; }

  void process_input(std::string_view& input, std::string& output) override;
  uint64_t passthrough_byte_count() const override {
    return state_ == State::body || state_ == State::chunk ? remaining_bytes_ : 0;
  }
  void skip_bytes(uint64_t count) override;
  bool has_buffered_input() const override { return state_ == State::head && !buffer_.empty(); }
  bool is_finished() const override { return state_ == State::head; }

 private:
  enum class State { head, body, chunk_size, chunk, chunk_end, trailer };

  bool consume_line(std::string_view& input);
  void handle_framing_line(std::string_view line);

  HttpSide side_;
  State state_ = State::head;
  std::string buffer_;  // The incomplete head or line.
  uint64_t remaining_bytes_ = 0;
};

}  // namespace cordon::proxy
