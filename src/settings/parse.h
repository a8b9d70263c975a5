// Parses one settings document into entries, rejecting anything invalid that might have been meant as a rule.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "settings/settings.h"
#include "settings/skipped_grants.h"

namespace cordon {

// Paths are left as written. Throws an `Error` that names the file, the line and the cause. If `skipped` is
// not null, an invalid entry that could only relax the sandbox is recorded there instead.
std::vector<Entry> parse_settings(std::string_view text, const Origin& origin, Strings& warnings,
                                  SkippedGrants* skipped = nullptr);

// Validates one `value` of `key` and returns its canonical text. Throws like `parse_settings`.
std::string validate_value(Key key, std::string_view value, const Origin& origin);

}  // namespace cordon
