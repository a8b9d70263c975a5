// Opens the ports of `--publish` on the host's loopback interface.
#pragma once

#include <cstdint>
#include <vector>

#include "base/fd.h"
#include "settings/config/config.h"

namespace cordon {

struct PublishedPort {
  uint16_t port = 0;
  Fd listener;
};

// Returns a listener for each port and address family, or none if the platform needs no relay. Throws an
// `Error` if a port is in use.
std::vector<PublishedPort> open_published_ports(const Config& config);

}  // namespace cordon
