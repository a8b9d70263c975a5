// Translates permissions.blockReadsOutsideWorkingDirectories into denyRead and allowRead entries.
#pragma once

#include "settings/settings.h"

namespace cordon {

// Call on merged `settings`.
void block_outside_reads(Settings& settings);

}  // namespace cordon
