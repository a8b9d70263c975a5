// Formats the merged settings as text or JSON, each entry with its origin.
#pragma once

#include "base/json.h"
#include "settings/settings.h"

namespace cordon {

// The lines are escaped for a terminal. Headings are unindented, and their entries are indented.
Strings format_settings_lines(const Settings& settings);

Json settings_to_json(const Settings& settings);

}  // namespace cordon
