#include "proxy/relay/name_filter.h"

#include <utility>

#include "base/text.h"
#include "proxy/http/http2_filter.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"
#include "proxy/relay/tls_filter.h"

namespace cordon::proxy {
namespace {

constexpr std::string_view kWhitespaceCharacters = " \t\r\n\v\f";

// Returns whether a lenient server could parse `line` as an HTTP request line.
bool is_request_line(std::string_view line) {
  const std::string lower = to_ascii_lower(line);
  for (size_t index = lower.find("http/", 1); index != std::string::npos;
       index = lower.find("http/", index + 1)) {
    if (kWhitespaceCharacters.contains(lower[index - 1])) return true;
  }
  return line.starts_with("GET ") && line.contains("://");  // HTTP/0.9
}

}  // namespace

void NameFilter::process_input(std::string_view& input, std::string& output) {
  if (state_ == State::first_line) return process_first_line(input, output);
  if (state_ == State::http) return process_http(input, output);
  delegate_->process_input(input, output);
}

// Forwards the first line without buffering, because a client of an unknown protocol may wait for a reply in
// mid-line. No HTTP server acts before the line ends.
void NameFilter::process_first_line(std::string_view& input, std::string& output) {
  if (line_.empty()) {
    const char first_byte = input[0];
    if (kWhitespaceCharacters.contains(first_byte)) {
      output += first_byte;
      return input.remove_prefix(1);
    }
    if (TlsFilter::is_handshake_prefix(input)) {
      delegate_ = std::make_unique<TlsFilter>(check_);
      state_ = State::delegated;
      return;
    }
    if (first_byte < '!' || first_byte > '~') {
      state_ = State::opaque;
      return;
    }
  }
  const std::string_view segment = input.substr(0, input.find('\n'));
  line_ += segment;
  output += segment;
  input.remove_prefix(segment.size());
  if (line_.size() > kMaxHeadBytes) {
    if (is_request_line(line_)) throw ProxyError("an HTTP request line is too long", EMSGSIZE);
    line_.erase(0, line_.size() - std::string_view(" HTTP/").size());
    is_line_truncated_ = true;
  }
  if (input.empty()) return;

  const std::string line = std::exchange(line_, {});
  if (!is_request_line(line)) {
    state_ = State::opaque;
  } else if (line + "\n" == Http2Filter::kFirstLine && !is_line_truncated_) {
    output += '\n';
    input.remove_prefix(1);
    delegate_ = std::make_unique<Http2Filter>(check_);
    state_ = State::delegated;
  } else {
    state_ = State::http;
    if (is_line_truncated_) throw ProxyError("an HTTP request line is too long", EMSGSIZE);
    if (!line.contains(" HTTP/")) reject_malformed("malformed HTTP request line");
    std::string_view line_input = line;
    http_scanner_.scan_head(line_input);
    forwarded_head_bytes_ = line.size();
  }
}

void NameFilter::process_http(std::string_view& input, std::string& output) {
  if (!http_scanner_.is_finished()) {
    http_scanner_.process_input(input, output);
  } else if (const auto request = http_scanner_.scan_head(input)) {
    check_request(*request, check_);
    output += std::string_view(request->raw).substr(std::exchange(forwarded_head_bytes_, 0));
    is_switch_requested_ = request->has_field("Upgrade") || request->method == "CONNECT";
  }
  check_protocol_switch();
}

// After a request to switch protocols, detect the protocol again. If the server declined, the client can only
// usefully send another request, which is detected as HTTP.
void NameFilter::check_protocol_switch() {
  if (http_scanner_.is_finished() && std::exchange(is_switch_requested_, false)) state_ = State::first_line;
}

uint64_t NameFilter::passthrough_byte_count() const {
  if (state_ == State::opaque) return kUnlimitedBytes;
  return delegate_ ? delegate_->passthrough_byte_count() : http_scanner_.passthrough_byte_count();
}

void NameFilter::skip_bytes(uint64_t count) {
  if (delegate_) delegate_->skip_bytes(count);
  if (state_ != State::http) return;
  http_scanner_.skip_bytes(count);
  check_protocol_switch();
}

bool NameFilter::has_buffered_input() const {
  return delegate_ ? delegate_->has_buffered_input() : http_scanner_.has_buffered_input();
}

std::string NameFilter::format_error_reply(int error, std::string_view message) const {
  return delegate_ ? delegate_->format_error_reply(error, message) : format_error_response(error, message);
}

}  // namespace cordon::proxy
