// Loads the settings of srt, Anthropic's sandbox runtime, with srt's semantics and defaults.
#pragma once

#include <string>
#include <string_view>

#include "settings/settings.h"

namespace cordon {

// Loads `file`, which must exist. If `file` is empty, loads ~/.srt-settings.json if present. Managed settings
// take precedence, and no other source is read.
Settings load_srt_settings(const BaseDirectories& directories, const std::string& file);

// Like `load_srt_settings`, but parses `document`. `name` is used in error messages.
Settings parse_srt_settings(const BaseDirectories& directories, std::string_view document,
                            const std::string& name);

}  // namespace cordon
