#include "agent/mcp/output.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/format.h"

namespace cordon::mcp {
namespace {

constexpr size_t kMaxCharacterBytes = 4;

// In UTF-8, returns 1 for a continuation byte and the sequence length for a lead byte.
size_t count_leading_ones(char byte) {
  return std::countl_one(static_cast<unsigned char>(byte));
}

size_t get_complete_utf8_length(std::string_view text) {
  for (size_t distance = 1; distance < kMaxCharacterBytes && distance <= text.size(); ++distance) {
    const size_t length = count_leading_ones(text[text.size() - distance]);
    if (length != 1) return length > distance ? text.size() - distance : text.size();
  }
  return text.size();
}

}  // namespace

void OutputBuffer::append_bytes(std::string_view bytes) {
  const size_t head_length = std::min(bytes.size(), kMaxBytesPerEnd - head_.size());
  head_ += bytes.substr(0, head_length);
  tail_ += bytes.substr(head_length);
  const size_t excess = tail_.size() - std::min(tail_.size(), kMaxBytesPerEnd);
  tail_.erase(0, excess);
  dropped_byte_count_ += excess;
}

std::string OutputBuffer::take_text(bool is_last) {
  std::string text = std::exchange(head_, {});
  const std::string tail = std::exchange(tail_, {});
  size_t start = 0;
  if (dropped_byte_count_ > 0) {
    while (start + 1 < kMaxCharacterBytes && count_leading_ones(tail[start]) == 1) ++start;
    const size_t end = get_complete_utf8_length(text);
    const uint64_t omitted_byte_count = std::exchange(dropped_byte_count_, 0) + start + text.size() - end;
    text.resize(end);
    text += format_text("\n[... {} bytes cut; send the output to a file to see all of it ...]\n",
                        omitted_byte_count);
  }
  text.append(tail, start);
  if (!is_last) {
    head_ = text.substr(get_complete_utf8_length(text));
    text.resize(text.size() - head_.size());
  }
  return text;
}

}  // namespace cordon::mcp
