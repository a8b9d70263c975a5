// Reads and writes the big-endian fields of binary protocols.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace cordon {

// Throws an `ErrorType` with EPROTO instead of reading past the end of the input.
template <typename ErrorType>
class BasicByteReader {
 public:
  BasicByteReader(std::string_view bytes, const char* description)
      : remaining_(bytes), description_(description) {}

  std::string_view read_bytes(size_t count) {
    if (count > remaining_.size()) throw ErrorType(std::string("malformed ") + description_, EPROTO);
    const std::string_view consumed = remaining_.substr(0, count);
    remaining_.remove_prefix(count);
    return consumed;
  }

  uint32_t read_uint(size_t width) {
    uint32_t value = 0;
    for (const char byte : read_bytes(width)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

  // Reads a field that is preceded by its length, an integer of `width` bytes.
  std::string_view read_length_prefixed(size_t width) { return read_bytes(read_uint(width)); }
  BasicByteReader read_section(size_t width) { return {read_length_prefixed(width), description_}; }

  std::string_view remaining() const { return remaining_; }
  bool empty() const { return remaining_.empty(); }

 private:
  std::string_view remaining_;
  const char* description_;
};

inline std::string to_big_endian(size_t value, size_t width) {
  std::string bytes;
  while (width-- > 0) bytes += static_cast<char>(value >> (8 * width));
  return bytes;
}

// Moves bytes from `input` to `buffer` until `buffer` holds `size` bytes. Returns whether `size` was reached.
inline bool fill_buffer(std::string& buffer, size_t size, std::string_view& input) {
  const std::string_view consumed = input.substr(0, size > buffer.size() ? size - buffer.size() : 0);
  buffer += consumed;
  input.remove_prefix(consumed.size());
  return buffer.size() >= size;
}

}  // namespace cordon
