// Warns about allowed Unix sockets whose servers run programs on request outside the sandbox.
#pragma once

#include "settings/config/config.h"

namespace cordon {

// Returns one warning for each such allowUnixSockets entry, and one for allowAllUnixSockets.
Strings list_socket_warnings(const Config& config);

}  // namespace cordon
