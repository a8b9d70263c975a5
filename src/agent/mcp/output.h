// Buffers the head and tail of a command's output in bounded memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cordon::mcp {

class OutputBuffer {
 public:
  static constexpr size_t kMaxBytesPerEnd = 15'000;

  void append_bytes(std::string_view bytes);

  // Returns the output since the previous call, with a marker in place of any omitted middle. Unless
  // `is_last`, an incomplete trailing UTF-8 sequence is kept for the next call.
  std::string take_text(bool is_last);

 private:
  std::string head_;
  std::string tail_;
  uint64_t dropped_byte_count_ = 0;
};

}  // namespace cordon::mcp
