#include "proxy/http/http_scanner.h"

#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {

// Moves bytes from `input` to `buffer_` up to the end of the line. Returns whether the line is complete.
bool HttpScanner::consume_line(std::string_view& input) {
  const size_t end = input.find('\n');
  const std::string_view segment = input.substr(0, end == std::string_view::npos ? end : end + 1);
  if (buffer_.size() + segment.size() > kMaxHeadBytes) {
    throw ProxyError(format_text("an HTTP header exceeds {} KiB", kMaxHeadBytes >> 10), EMSGSIZE);
  }
  buffer_ += segment;
  input.remove_prefix(segment.size());
  if (end == std::string_view::npos) return false;
  // Servers handle a bare LF inconsistently, which could smuggle a request past this scanner.
  if (!buffer_.ends_with("\r\n")) reject_malformed("malformed HTTP: a line ends without a carriage return");
  return true;
}

std::optional<HttpHead> HttpScanner::scan_head(std::string_view& input) {
  while (consume_line(input)) {
    if (buffer_ == "\r\n") buffer_.clear();  // Some clients send an empty line after a body.
    if (!buffer_.ends_with("\r\n\r\n")) continue;
    HttpHead head = HttpHead::parse(std::exchange(buffer_, {}), side_);
    remaining_bytes_ = head.content_length.value_or(side_ == HttpSide::response ? kUnlimitedBytes : 0);
    state_ = head.is_chunked ? State::chunk_size : remaining_bytes_ > 0 ? State::body : State::head;
    return head;
  }
  return std::nullopt;
}

// Beast can parse chunks too, but it buffers the end of a chunk until the next one starts, which stalls
// streamed bodies.
void HttpScanner::process_input(std::string_view& input, std::string& output) {
  const std::string_view original_input = input;
  if (consume_line(input)) {
    const std::string line = std::exchange(buffer_, {});
    handle_framing_line(std::string_view(line).substr(0, line.size() - 2));
  }
  output += original_input.substr(0, original_input.size() - input.size());
}

void HttpScanner::handle_framing_line(std::string_view line) {
  if (line.contains('\r')) reject_malformed("malformed HTTP chunk");
  if (state_ == State::chunk_size) {
    const std::string_view digits = line.substr(0, line.find(';'));
    const auto size = parse_number(digits.substr(0, digits.find_last_not_of(" \t") + 1), 16);
    if (!size || *size > INT64_MAX) reject_malformed("malformed HTTP chunk size");
    remaining_bytes_ = *size;
    state_ = remaining_bytes_ > 0 ? State::chunk : State::trailer;
  } else if (state_ == State::chunk_end) {
    if (!line.empty()) reject_malformed("malformed HTTP chunk");
    state_ = State::chunk_size;
  } else if (line.empty()) {
    state_ = State::head;
  } else if (equals_ignoring_case(trim(line.substr(0, line.find(':'))), "Host")) {
    reject_malformed("malformed HTTP: a Host field after the body");
  }
}

void HttpScanner::skip_bytes(uint64_t count) {
  remaining_bytes_ -= count;
  if (remaining_bytes_ == 0) state_ = state_ == State::chunk ? State::chunk_end : State::head;
}

}  // namespace cordon::proxy
