// Relays bytes between streams. Bytes that no filter must inspect are spliced within the kernel.
#pragma once

#include <optional>

#include "proxy/filter.h"
#include "proxy/http/http_scanner.h"
#include "proxy/io/stream.h"

namespace cordon::proxy {

// Returns true when `filter` finishes, false at EOF of `source`. `filter` may be null. Throws ProxyError if
// `filter` rejects the input, or `Error` if a stream fails (with EPIPE for `destination`).
Task<bool> relay_bytes(Stream& source, Stream& destination, Filter* filter);

// Relays until `source` ends, then propagates the half-close or reset to `destination`. Throws only
// ProxyError.
Task<> relay_until_eof(Stream& source, Stream& destination, Filter* filter);

// Relays in both directions until both end. `filter` inspects the bytes from `client`.
Task<> run_tunnel(Stream& client, Stream& server, Filter* filter);

// Returns the next HTTP head, or nullopt at EOF. Throws ProxyError.
Task<std::optional<HttpHead>> read_head(Stream& stream, HttpScanner& scanner);

}  // namespace cordon::proxy
