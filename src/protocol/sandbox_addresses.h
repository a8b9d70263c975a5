// The ports and addresses inside the sandbox, on which the sandbox's setup, the broker and the proxy agree.
#pragma once

#include <cstdint>

#include "net/address.h"

namespace cordon::network {

// Above the kernel's ephemeral port range, and not used by any common server.
inline constexpr uint16_t kProxyPort = 61080;
inline constexpr uint16_t kTransparentPort = 61081;
inline constexpr uint16_t kDnsPort = 53;

// 198.18.0.0/15 is reserved for benchmarks (RFC 2544) and is routed locally inside the sandbox. In the first
// half, each address after `kSandboxAddress` maps to a host name. In the second half, each address is a
// virtual endpoint: it maps to a host and port, and the broker connects the command's sockets to it.
inline constexpr uint32_t kSyntheticNetwork = 0xc6120000;
inline constexpr uint32_t kSyntheticMask = 0xfffe0000;
inline constexpr uint32_t kSandboxAddress = kSyntheticNetwork + 1;
inline constexpr uint32_t kFirstNameAddress = kSyntheticNetwork + 2;
inline constexpr uint32_t kFirstEndpointAddress = kSyntheticNetwork + 0x10000;
inline constexpr uint32_t kAddressPoolSize = 65000;

// In a session, the broker binds each socket that connects to the proxy or the DNS server to this address
// plus the command ID, so that the proxy can attribute a denial. A PID has at most 22 bits.
inline constexpr uint32_t kCommandNetwork = 0x7fc00000;  // 127.192.0.0/10
inline constexpr uint32_t kCommandMask = 0xffc00000;

}  // namespace cordon::network
