// Runs one confined command from launch to report, in a session or in a dedicated sandbox.
#pragma once

#include <functional>

#include "settings/settings.h"
#include "supervisor/run_request.h"

namespace cordon {

// Returns the command's exit status, or 128+N for signal N. Throws `HostUnsupported`, before the command has
// run, if no sandbox can start on this host. Throws `Error` for any other sandbox error.
int run_confined(const Settings& settings, const RunRequest& request);

// Like `run_confined`, but the sandbox setup starts while the settings are loading.
int load_and_run_confined(const std::function<Settings()>& load_settings_callback, const RunRequest& request);

}  // namespace cordon
