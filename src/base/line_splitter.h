// Splits a byte stream into lines, with bounded memory.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace cordon {

// Calls `on_line` for each line that `bytes` completes; `pending` holds the incomplete last line. A line
// longer than `limit` bytes is truncated, but still exceeds `limit`.
template <typename LineCallback>
void split_lines(std::string_view bytes, std::string& pending, size_t limit, LineCallback on_line) {
  for (;;) {
    const size_t end = bytes.find('\n');
    if (pending.size() <= limit) pending += bytes.substr(0, end);
    if (end == std::string_view::npos) return;
    on_line(std::exchange(pending, {}));
    bytes.remove_prefix(end + 1);
  }
}

}  // namespace cordon
