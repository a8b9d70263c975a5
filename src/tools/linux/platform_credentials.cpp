#include "tools/platform_credentials.h"

namespace cordon {

std::span<const CredentialLocation> get_platform_credential_locations() {
  return {};
}

bool supports_private_directories() {
  return true;
}

}  // namespace cordon
