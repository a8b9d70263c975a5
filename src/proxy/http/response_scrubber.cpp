#include "proxy/http/response_scrubber.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace cordon::proxy {

void ResponseScrubber::process_input(std::string_view& input, std::string& output) {
  const uint64_t body_bytes = ResponseCounter::passthrough_byte_count();
  if (body_bytes == 0) {
    ResponseCounter::process_input(input, buffer_);
    if (is_desynchronized() && !has_switched_protocol())
      throw Error("cannot parse the server's HTTP response", EPROTO);
    if (!buffer_.ends_with('\n')) return;
    injector_.scrub_header_lines(buffer_);
    output += std::exchange(buffer_, {});
    return;
  }
  const std::string_view segment = input.substr(0, body_bytes);
  input.remove_prefix(segment.size());
  ResponseCounter::skip_bytes(segment.size());
  buffer_ += segment;
  injector_.scrub_body(buffer_);
  // Buffer the tail only if the server has announced more bytes, so that streaming never stalls. Buffering
  // must not depend on whether the tail matches a prefix of a secret: a client could use that as an oracle to
  // recover the secret byte by byte.
  const bool is_more_expected = body_bytes > segment.size() && body_bytes <= INT64_MAX;
  const size_t ready_bytes =
      buffer_.size() - (is_more_expected ? std::min(buffer_.size(), injector_.max_secret_length() - 1) : 0);
  output.append(buffer_, 0, ready_bytes);
  buffer_ = buffer_.substr(ready_bytes);
}

}  // namespace cordon::proxy
