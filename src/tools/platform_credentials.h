// What is specific to this platform about hiding the user's data.
#pragma once

#include "tools/credentials.h"

namespace cordon {

std::span<const CredentialLocation> get_platform_credential_locations();

// Returns whether commands can get a private home directory and /tmp.
bool supports_private_directories();

}  // namespace cordon
