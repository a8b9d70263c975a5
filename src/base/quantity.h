// Parses sizes and durations that have a unit, and formats sizes and counts for messages.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cordon {

// Accepts 512M, 1.5G or 4GiB. Returns nullopt below 1 MiB, where the unit was almost certainly omitted.
std::optional<uint64_t> parse_size(std::string_view text);

// Accepts 30, 1.5, 30s, 10m, 2h or 14d, above zero and up to three years.
std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);

std::string format_size(uint64_t byte_count);                     // "12 bytes", "1.5 MiB"
std::string format_count(uint64_t count, std::string_view noun);  // "1 file", "2 files"

}  // namespace cordon
