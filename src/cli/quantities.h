// Parsers for the values of the limit options. On invalid input each throws an error that describes the valid
// values.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace cordon {

std::chrono::milliseconds parse_timeout(std::string_view text);  // 30, 1.5, 30s, 10m, 2h
uint64_t parse_memory(std::string_view text);                    // 512M, 1.5G, 4GiB
uint64_t parse_process_count(std::string_view text);

}  // namespace cordon
