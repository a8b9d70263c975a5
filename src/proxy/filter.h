// Interface for inspecting one direction of a relayed connection.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace cordon::proxy {

class Filter {
 public:
  static constexpr uint64_t kUnlimitedBytes = UINT64_MAX;

  virtual ~Filter() = default;

  // Consumes bytes from the front of `input`, at least one unless the filter changes state, and appends to
  // `output` the bytes that may now be sent. Throws ProxyError.
  virtual void process_input(std::string_view& input, std::string& output) = 0;

  // Returns how many of the next bytes may bypass the filter. Report bypassed bytes with `skip_bytes`.
  virtual uint64_t passthrough_byte_count() const { return 0; }
  virtual void skip_bytes(uint64_t /*count*/) {}

  // Returns whether the filter is buffering an incomplete message that it has not yet checked.
  virtual bool has_buffered_input() const { return false; }
  // Returns whether the relay should return to its caller.
  virtual bool is_finished() const { return false; }

  // Returns the reply that reports a ProxyError to the client, in the client's protocol.
  virtual std::string format_error_reply(int /*error*/, std::string_view /*message*/) const { return ""; }

  // Processes or skips `input` until it is empty or the filter finishes.
  void feed_input(std::string_view& input, std::string& output) {
    while (!input.empty() && !is_finished()) {
      const std::string_view passthrough = input.substr(0, passthrough_byte_count());
      if (passthrough.empty()) {
        process_input(input, output);
        continue;
      }
      output += passthrough;
      input.remove_prefix(passthrough.size());
      skip_bytes(passthrough.size());
    }
  }
};

// Called with each `host` that a client names inside its connection, and the protocol field `where` it
// appears. Throws ProxyError if `host` is not allowed.
using NameCheck = std::function<void(std::string_view host, std::string_view where)>;

}  // namespace cordon::proxy
