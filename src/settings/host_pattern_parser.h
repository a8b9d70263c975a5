// Parses the host patterns in settings entries.
#pragma once

#include <string_view>

#include "net/host_pattern.h"
#include "settings/config/setting.h"

namespace cordon {

// Throws an `Error` that names `source`, the setting that contains `text`.
HostPattern parse_host_pattern(std::string_view text, const Setting& source);

// For a deny or ask entry, which may also have * as its port, a * inside an IPv4 address, or an IPv6 address
// without brackets.
HostPattern parse_host_restriction(std::string_view text, const Setting& source);

// Returns the host of `pattern`, which is HOST or HOST/PATH, parsed as a grant or as a restriction.
HostPattern parse_request_host(std::string_view pattern, const Setting& source, bool is_grant);

}  // namespace cordon
