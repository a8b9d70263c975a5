// Adds grants to settings that are already merged: a session's own grants, or a grant that is not yet saved.
#pragma once

#include <vector>

#include "settings/settings.h"

namespace cordon {

// Each of `grants` is a list item with its key, value and origin set, and any path in it is absolute or
// starts with "~". It counts as trusted. Returns those that their source cannot grant, which are not added.
std::vector<IgnoredEntry> add_grants(Settings& settings, std::vector<Entry> grants);

}  // namespace cordon
