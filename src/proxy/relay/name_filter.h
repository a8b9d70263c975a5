// Prevents a connection to one host from reaching another host on the same server (domain fronting). Detects
// the protocol from the client's first bytes and checks every host name visible in TLS or HTTP; other data is
// forwarded unparsed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "proxy/filter.h"
#include "proxy/http/http_scanner.h"

namespace cordon::proxy {

class NameFilter : public Filter {
 public:
  explicit NameFilter(NameCheck check) : check_(std::move(check)) {}
  NameFilter(const NameFilter&) = delete;

  void process_input(std::string_view& input, std::string& output) override;
  uint64_t passthrough_byte_count() const override;
  void skip_bytes(uint64_t count) override;
  bool has_buffered_input() const override;
  std::string format_error_reply(int error, std::string_view message) const override;

 private:
  enum class State { first_line, http, delegated, opaque };

  void process_first_line(std::string_view& input, std::string& output);
  void process_http(std::string_view& input, std::string& output);
  void check_protocol_switch();

  NameCheck check_;
  State state_ = State::first_line;
  std::string line_;  // The incomplete first line, all of which has already been forwarded.
  bool is_line_truncated_ = false;
  size_t forwarded_head_bytes_ = 0;
  bool is_switch_requested_ = false;  // The current request is an Upgrade or a CONNECT.
  HttpScanner http_scanner_{HttpSide::request};
  std::unique_ptr<Filter> delegate_;
};

}  // namespace cordon::proxy
