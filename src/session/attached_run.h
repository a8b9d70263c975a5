// Runs a single command in a named session, attached to this process's streams, signals and terminal.
#pragma once

#include "report/command_result.h"
#include "report/report.h"
#include "settings/settings.h"
#include "supervisor/job_control.h"
#include "supervisor/run_request.h"

namespace cordon {

CommandResult run_in_session(const Settings& settings, const RunRequest& request, JobControl& job_control,
                             Report& report);

}  // namespace cordon
