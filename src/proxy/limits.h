// The proxy's limits, all documented in docs/network.md.
#pragma once

#include <chrono>
#include <cstddef>

namespace cordon::proxy {

inline constexpr size_t kMaxHeadBytes = 64 << 10;        // For an HTTP header block or a TLS ClientHello.
inline constexpr std::chrono::seconds kHeadTimeout{10};  // From the first byte of a head to the last.
inline constexpr std::chrono::seconds kDialTimeout{60};
// Timeouts for forwarding remaining data after the command exits: in total, and without progress.
inline constexpr std::chrono::seconds kDrainTimeout{30};
inline constexpr std::chrono::seconds kDrainIdleTimeout{2};
inline constexpr size_t kMaxConnections = 16384;
inline constexpr size_t kMaxConcurrentLookups = 64;         // Further lookups are queued.
inline constexpr size_t kMaxOpenPrompts = 64;               // Host and request prompts that await an answer.
inline constexpr size_t kMaxDisplayedRequestLength = 1000;  // In a prompt or the report.

}  // namespace cordon::proxy
