// The credential files that are hidden by default. docs/files.md has the same list.
#pragma once

#include <span>
#include <string_view>

#include "base/text.h"

namespace cordon {

struct CredentialLocation {
  std::string_view directory;          // Relative to the home directory.
  std::string_view variable;           // An environment variable that relocates `directory`.
  std::string_view names;              // Space-separated names in `directory`; empty for the whole directory.
  bool is_dedicated_directory = true;  // False for a directory that many programs share.
};

std::span<const CredentialLocation> get_credential_locations();

// Returns the environment variables that hold the path of a credential file.
std::span<const std::string_view> get_credential_file_variables();

bool is_probed_credential(std::string_view name);

// Every other name in ~/.ssh is treated as a private key.
bool is_public_ssh_name(std::string_view name);

}  // namespace cordon
