// Ensures that the server and the proxy interpret a request identically before rules are applied to it or a
// secret is injected.
#pragma once

#include "proxy/http/http_message.h"

namespace cordon::proxy {

// Throws ProxyError if `request` is ambiguous, and removes Upgrade offers for protocols that could carry
// unchecked requests. `has_request_rules` is true if request rules apply to the host.
void validate_request(HttpHead& request, bool has_request_rules);

// Returns true unless `request` is a GET or HEAD with no body, no method override and no Upgrade.
bool is_write_request(const HttpHead& request);

}  // namespace cordon::proxy
