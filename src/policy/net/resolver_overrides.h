// Reads the host's resolver files and builds the replacements that the sandbox sees.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "policy/policy.h"

namespace cordon {

enum class DnsTransport { udp, tcp };

// Returns the absolute path and replacement content of each file to override. Call while the host's files are
// still readable.
std::vector<std::pair<std::string, std::string>> build_resolver_overrides(
    const Policy& policy, DnsTransport transport = DnsTransport::udp);
bool is_resolver_file(std::string_view path);

// Returns the names that resolve to the sandbox's loopback. `sandbox_address` is the sandbox's local address.
Strings list_sandbox_loopback_names(const Policy& policy, const Address& sandbox_address);

}  // namespace cordon
