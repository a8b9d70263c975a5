// The environment variables that direct a command's clients to the proxy.
#pragma once

#include <cstdint>

#include "policy/env/command_environment.h"

namespace cordon {

// `no_proxy` is the value of NO_PROXY.
Variables make_proxy_variables(uint16_t port, const std::string& no_proxy);

}  // namespace cordon
