// Configures a new network namespace so that all outbound traffic goes to the proxy.
#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/fd.h"
#include "policy/policy.h"

namespace cordon {

// Brings up the loopback interface and fills `sockets` with the proxy's sockets, in the order of
// `proxy_control::Listen`. Call it inside the namespace, with capabilities. Returns false with errno set on
// failure.
bool set_up_network(std::array<Fd, 3>& sockets);

// Returns the environment variables to set for the command. An empty value means unset.
std::vector<std::pair<std::string, std::string>> get_network_variables(const Policy& policy);

}  // namespace cordon
