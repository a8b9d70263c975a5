// Replaces the secrets in a configuration file with placeholders.
#pragma once

#include <string>
#include <string_view>

namespace cordon {

// Returns `text` with a placeholder for each secret, in the same syntax. `path` is the file's absolute name
// in the home directory, before symlinks are resolved; its last components select the format. A placeholder
// reveals at most the length of its secret. Pure, and linear in the size of `text`.
std::string mask_config_secrets(std::string_view path, std::string_view text);

}  // namespace cordon
