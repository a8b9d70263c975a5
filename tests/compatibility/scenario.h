// Describes a common development workflow as data, so that it can run unsandboxed, in cordon and in other
// sandboxes.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

namespace cordon::test {

// Where one run of Scenario::script takes place.
enum class Side { inside, outside };

// For a tool that first sees an empty home directory, and later what it left there outside the sandbox.
inline const std::vector kInsideFirst{Side::inside, Side::outside, Side::inside, Side::outside};
// For a project and a home directory in which the tool has already run outside the sandbox.
inline const std::vector kOutsideFirst{Side::outside, Side::inside, Side::outside};
inline constexpr int kMaxStepCount = 4;

// Each run gets a new TestEnvironment. Scripts run in bash under `set -e`. The unsandboxed run must succeed
// and produce output. A scenario passes in a sandbox if `script` and `check_script` succeed with the same
// output as in the unsandboxed run.
struct Scenario {
  std::string name;   // The test name.
  std::string title;  // The row label in the results table.

  // The scenario is slow, or needs a package that is installed only for the full compatibility run.
  bool is_extended = false;

  // If set, a CodeHost is started and this function populates it.
  void (*publish)() = nullptr;

  std::string setup_script;       // Runs unsandboxed in the project.
  std::string working_directory;  // For the other scripts. Defaults to the project.
  std::string script;             // Runs in the sandbox.
  std::string check_script;       // Runs unsandboxed afterwards, even if `script` failed.

  // `script` runs once for each entry, with $step counting from 1.
  std::vector<Side> steps{Side::inside};

  // Replaces `script` in a scenario that needs several sandboxes. Runs unsandboxed, and can call the shell
  // function `sandboxed SCRIPT`.
  std::string driver_script;

  bool allows_service = false;  // Whether the sandbox allows svc.test.
  Strings hidden_paths;         // Paths that the sandbox is configured to hide.
  Strings unchanged_paths;      // Host paths that a step inside the sandbox must not modify.

  // For a scenario that cannot pass under default settings: substrings that cordon's report must contain.
  Strings expected_report;
  std::optional<int> expected_status;  // If set, cordon's required exit status.
  Strings remedy_options;              // If not empty, cordon options with which the scenario must pass.
  // With namespaces the scenario passes under default settings, and the three fields above are ignored.
  bool needs_remedy_only_without_namespaces = false;
};

// Define a ScenarioGroup at namespace scope to register scenarios. The table sorts groups by name.
struct ScenarioGroup {
  ScenarioGroup(const char* group_name, std::initializer_list<Scenario> group_scenarios);

  std::string name;
  std::vector<Scenario> scenarios;
};

std::vector<const ScenarioGroup*>& get_scenario_groups();

}  // namespace cordon::test
