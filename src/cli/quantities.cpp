#include "cli/quantities.h"

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"

namespace cordon {

std::chrono::milliseconds parse_timeout(std::string_view text) {
  const auto timeout = parse_duration(text);
  if (!timeout) fail("--timeout {}: expected a time above zero, such as 30, 1.5 or 10m", text);
  return *timeout;
}

uint64_t parse_memory(std::string_view text) {
  const auto size = parse_size(text);
  if (!size) fail("--memory {}: expected a size of at least 1M, such as 512M or 4G", text);
  return *size;
}

uint64_t parse_process_count(std::string_view text) {
  constexpr uint64_t kMaxPidCount = 4 << 20;
  const uint64_t count = parse_number(text).value_or(0);
  if (count == 0 || count > kMaxPidCount)
    fail("--processes {}: expected an integer from 1 to {}", text, kMaxPidCount);
  return count;
}

}  // namespace cordon
