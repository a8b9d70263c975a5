#include "base/quantity.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "base/format.h"
#include "base/text.h"

namespace cordon {
namespace {

constexpr double kMaxQuantity = 1e15;
constexpr double kMaxDurationMilliseconds = 1e11;

struct Unit {
  std::string_view suffixes;
  double factor;
};

// Returns the number in `text` times its unit's factor, or 0 unless `text` is a positive number followed by
// one of `units`.
double parse_quantity(std::string_view text, std::initializer_list<Unit> units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const std::string word = " " + to_ascii_lower(trim({end, text.end()})) + " ";
  for (const auto& [suffixes, factor] : units) {
    const double value = std::ceil(number * factor);
    if (suffixes.contains(word) && value > 0 && value <= kMaxQuantity) return value;
  }
  return 0;
}

}  // namespace

std::optional<uint64_t> parse_size(std::string_view text) {
  const double value = parse_quantity(text, {{"  b ", 1},
                                             {" k kb kib ", 0x1p10},
                                             {" m mb mib ", 0x1p20},
                                             {" g gb gib ", 0x1p30},
                                             {" t tb tib ", 0x1p40}});
  return value < 0x1p20 ? std::nullopt : std::optional(static_cast<uint64_t>(value));
}

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  const double value = parse_quantity(
      text, {{"  s ", 1e3}, {" ms ", 1}, {" m min ", 60e3}, {" h ", 3600e3}, {" d day days ", 86400e3}});
  if (value == 0 || value > kMaxDurationMilliseconds) return std::nullopt;
  return std::chrono::milliseconds(static_cast<long>(value));
}

std::string format_size(uint64_t byte_count) {
  if (byte_count < 1024) return format_count(byte_count, "byte");
  const int exponent = (std::bit_width(byte_count) - 1) / 10;
  return format_text("{:.1f} {}iB", std::ldexp(static_cast<double>(byte_count), -10 * exponent),
                     " KMGTPE"[exponent]);
}

std::string format_count(uint64_t count, std::string_view noun) {
  return format_text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace cordon
