// Parses a server's responses only to count how many are outstanding. Modifies and buffers nothing.
#pragma once

#include <list>

#include "proxy/http/http_scanner.h"

namespace cordon::proxy {

class ResponseCounter : public Filter {
 public:
  void expect_response_to(const HttpHead& request) { pending_requests_.push_back(request.method == "HEAD"); }

  // Permanently false after a protocol switch or an unparsable response.
  bool is_idle() const { return pending_requests_.empty() && !is_desynchronized_; }
  bool is_desynchronized() const { return is_desynchronized_; }
  bool has_switched_protocol() const { return has_switched_protocol_; }
  size_t pending_count() const { return pending_requests_.size(); }

  void process_input(std::string_view& input, std::string& output) override;
  uint64_t passthrough_byte_count() const override {
    return is_desynchronized_ ? kUnlimitedBytes : scanner_.passthrough_byte_count();
  }
  void skip_bytes(uint64_t count) override;

  // Makes the relay return after each response, so that its caller can check `pending_count`.
  bool is_finished() const override { return has_progress_; }
  void clear_progress() { has_progress_ = false; }

 private:
  void count_if_complete();

  HttpScanner scanner_{HttpSide::response};
  std::list<bool> pending_requests_;  // For each unanswered request, whether its method was HEAD.
  bool is_desynchronized_ = false;
  bool has_switched_protocol_ = false;
  bool has_progress_ = false;
};

}  // namespace cordon::proxy
