// The proxy parses untrusted input, so it drops all access except to the network and the resolver's files.
#pragma once

namespace cordon::proxy {

// Must be called before any thread starts. Throws if any step fails.
void confine_process(bool can_read_etc);

}  // namespace cordon::proxy
