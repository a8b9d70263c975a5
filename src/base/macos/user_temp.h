// Directories for the objects that can be anonymous on Linux but need a path on macOS.
#pragma once

#include <string>

#include "base/files.h"

namespace cordon {

// Returns the system's per-user temporary directory, ignoring TMPDIR. No other user can enter it.
std::string get_user_temp_directory();

// Every sandbox profile denies access to this directory.
inline std::string get_private_directory() {
  std::string directory = get_user_temp_directory() + "/cordon";
  create_directories(directory, 0700);
  return directory;
}

}  // namespace cordon
