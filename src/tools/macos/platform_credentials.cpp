#include "tools/platform_credentials.h"

#include <array>

namespace cordon {

std::span<const CredentialLocation> get_platform_credential_locations() {
  static constexpr auto kLocations = std::to_array<CredentialLocation>({
      {"Library", "", "Keychains Cookies Safari", false},
      {"Library/Application Support", "", "Firefox Chromium BraveSoftware Vivaldi", false},
      {"Library/Application Support/Google/Chrome", "", ""},
      {"Library/Application Support/Microsoft Edge", "", ""},
  });
  return kLocations;
}

bool supports_private_directories() {
  return false;
}

}  // namespace cordon
