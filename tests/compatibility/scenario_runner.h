// Runs a scenario in one sandbox, and compares the outcome with the unsandboxed control run.
#pragma once

#include "compatibility/scenario.h"
#include "support/process.h"

namespace cordon::test {

enum class Runner { unsandboxed, cordon, srt, codex };

struct Outcome {
  Result script;
  Result check;
  Strings modified_paths;  // The entries of Scenario::unchanged_paths that the run modified.
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// Runs `scenario` in a new TestEnvironment. `options` are passed to `cordon run`.
Outcome run_scenario(const Scenario& scenario, Runner runner, const Strings& options = {});

// Runs `scenario` unsandboxed. Throws if it fails or produces no output.
Outcome run_control(const Scenario& scenario);

bool matches_control(const Outcome& outcome, const Outcome& control);

// Returns whether `scenario` cannot pass under default settings on the current host.
bool needs_remedy(const Scenario& scenario);

// Returns whether `outcome` satisfies Scenario::expected_report and Scenario::expected_status.
bool reports_remedy(const Scenario& scenario, const Outcome& outcome);

}  // namespace cordon::test
