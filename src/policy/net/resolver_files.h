// Generates the sandbox's resolver files, which direct every lookup to cordon's DNS server.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace cordon {

// "search ." stops the resolver from retrying each name under the machine's domain.
inline constexpr std::string_view kSandboxResolvConf = "nameserver 127.0.0.1\nsearch .\noptions timeout:15\n";

// The `rewrite_` functions return nullopt if the host's file needs no change.

// Keeps only loopback entries: any other entry would resolve a name to an address before the host rules see
// the name. Always includes `machine_name`, because Java and other programs resolve it to find their local
// address.
std::optional<std::string> rewrite_hosts_file(std::string_view hosts, std::string_view machine_name);

// Replaces the `hosts` line, whose name services may need a socket on the host, and keeps the other lines.
std::optional<std::string> rewrite_nsswitch_file(std::string_view nsswitch);

// Returns, in canonical form, up to `kMaxLoopbackNames` names that the hosts file content `hosts` maps to a
// loopback address.
Strings parse_loopback_names(std::string_view hosts);

}  // namespace cordon
