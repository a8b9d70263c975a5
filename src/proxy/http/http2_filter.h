// Checks the authority of each request in cleartext HTTP/2, which gRPC clients use.
#pragma once

#include <memory>
#include <string>

#include "proxy/filter.h"

struct nghttp2_hd_inflater;

namespace cordon::proxy {

// The input starts after the first line of the client's connection preface.
class Http2Filter : public Filter {
 public:
  static constexpr std::string_view kFirstLine = "PRI * HTTP/2.0\r\n";

  explicit Http2Filter(const NameCheck& check);

  void process_input(std::string_view& input, std::string& output) override;
  uint64_t passthrough_byte_count() const override { return remaining_bytes_; }
  void skip_bytes(uint64_t count) override { remaining_bytes_ -= count; }
  bool has_buffered_input() const override { return !frame_.empty() || !buffered_frames_.empty(); }

 private:
  void check_header_fields(std::string_view block, bool is_last);

  const NameCheck& check_;
  std::unique_ptr<nghttp2_hd_inflater, void (*)(nghttp2_hd_inflater*)> inflater_;
  bool is_past_preface_ = false;
  std::string frame_;             // The incomplete current frame.
  std::string buffered_frames_;   // Complete frames of an incomplete header block.
  uint64_t remaining_bytes_ = 0;  // Unread payload of a frame that carries no header fields.
};

}  // namespace cordon::proxy
