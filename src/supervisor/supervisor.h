// Builds a sandbox for one command, and supervises it until the command exits.
#pragma once

#include <memory>

#include "report/command_result.h"
#include "report/report.h"
#include "sandbox/sandbox.h"
#include "supervisor/job_control.h"
#include "supervisor/limit_enforcer.h"
#include "supervisor/run_request.h"

namespace cordon {

// Returns the canonical path of `request.events_file` as a one-element list, or an empty list if it is unset.
Strings resolve_events_path(const Settings& settings, const RunRequest& request);

// Makes `report` log to `request.events_file`, if it is set.
void open_events_file(const Policy& policy, const RunRequest& request, Report& report);

// Builds `unbuilt_sandbox` and runs the command of `request` in it.
CommandResult run_in_sandbox(std::unique_ptr<Sandbox> unbuilt_sandbox, const Settings& settings,
                             const RunRequest& request, JobControl& job_control, LimitEnforcer& limits,
                             Report& report);

}  // namespace cordon
