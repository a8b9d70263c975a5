// Handles a read deny of the whole home directory, such as "denyRead": ["~/"]. As in Claude Code on Linux,
// the project and the writable paths stay readable.
#pragma once

#include "settings/settings.h"

namespace cordon {

// Adds allowRead entries for those paths to the merged `settings`. None overrides a narrower deny.
void exempt_work_paths_from_home_deny(Settings& settings);

}  // namespace cordon
