#include "proxy/http/response_counter.h"

#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

constexpr int kSwitchingProtocols = 101;
constexpr int kFirstFinalStatus = 200;
constexpr int kNoContent = 204;
constexpr int kNotModified = 304;

}  // namespace

void ResponseCounter::process_input(std::string_view& input, std::string& output) {
  const std::string_view original_input = input;
  try {
    std::string discarded_output;
    if (!scanner_.is_finished()) {
      scanner_.process_input(input, discarded_output);
      count_if_complete();
    } else if (const auto head = scanner_.scan_head(input)) {
      const int status = head->status;
      has_switched_protocol_ = status == kSwitchingProtocols;
      has_progress_ = is_desynchronized_ = has_switched_protocol_ || pending_requests_.empty();
      if (is_desynchronized_ || status < kFirstFinalStatus || status == kNoContent ||
          status == kNotModified || pending_requests_.front()) {
        scanner_.expect_no_body();
      }
      if (!is_desynchronized_ && status >= kFirstFinalStatus) count_if_complete();
    }
  } catch (const ProxyError&) {
    has_progress_ = is_desynchronized_ = true;
  }
  output += original_input.substr(0, original_input.size() - input.size());
}

void ResponseCounter::skip_bytes(uint64_t count) {
  if (is_desynchronized_) return;
  scanner_.skip_bytes(count);
  count_if_complete();
}

void ResponseCounter::count_if_complete() {
  if (!scanner_.is_finished()) return;
  pending_requests_.pop_front();
  has_progress_ = true;
}

}  // namespace cordon::proxy
