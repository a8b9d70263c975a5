#include "compatibility/scenario_runner.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "support/code_host.h"
#include "support/disk.h"
#include "support/hosts.h"
#include "support/peers.h"
#include "support/test_environment.h"

namespace cordon::test {
namespace {

constexpr std::chrono::seconds kScenarioTimeout{150};
constexpr std::string_view kToolDirectories = "/opt/conda-test/selected:/opt/conda-compatibility/selected";
// These variables turn off telemetry and update checks, so that a tool contacts only svc.test.
constexpr std::string_view kTelemetryOptOuts =
    "DO_NOT_TRACK CHECKPOINT_DISABLE DENO_NO_UPDATE_CHECK DOTNET_CLI_TELEMETRY_OPTOUT GH_NO_UPDATE_NOTIFIER "
    "NEXT_TELEMETRY_DISABLED TURBO_NO_UPDATE_NOTIFIER";

// Returns the argv prefix that runs a program under `runner`.
Strings make_launcher_argv(const Scenario& scenario, Runner runner, const Strings& options) {
  if (runner == Runner::unsandboxed) return {};
  if (runner == Runner::srt) return make_srt_launcher(scenario.allows_service, scenario.hidden_paths);
  if (runner == Runner::codex) return make_codex_launcher(scenario.allows_service);
  Strings argv{kCordon, "run"};
  if (scenario.allows_service) argv.insert(argv.end(), {"--allow-domain", kService});
  for (const std::string& path : scenario.hidden_paths) argv.insert(argv.end(), {"--deny-read", path});
  argv.insert(argv.end(), options.begin(), options.end());
  argv.emplace_back("--");
  return argv;
}

std::string make_driver_script(const Scenario& scenario, const Strings& launcher_argv) {
  std::string quoted_launcher;
  for (const std::string& word : launcher_argv) quoted_launcher += quote_shell_word(word) + " ";
  return format_text("set -e\nsandboxed() {{ {}bash -ec \"$1\"; }}\n{}", quoted_launcher,
                     scenario.driver_script.empty() ? "sandboxed " + quote_shell_word(scenario.script)
                                                    : scenario.driver_script);
}

Result run_script_or_time_out(const Scenario& scenario, const std::string& script) {
  constexpr int kTimedOut = 124;
  try {
    return run_native(script, {.cwd = scenario.working_directory, .timeout = kScenarioTimeout});
  } catch (const Error& error) {
    return {kTimedOut, "", error.what()};
  }
}

// Runs the scenario's script once under `launcher_argv`, and appends the result to `outcome`.
void run_step(const Scenario& scenario, const Strings& launcher_argv, Outcome& outcome) {
  Strings checked_paths = launcher_argv.empty() ? Strings{} : scenario.unchanged_paths;
  // A remedy can make such a path, or a part of it, writable.
  std::erase_if(checked_paths, [&](const std::string& path) {
    return std::ranges::any_of(launcher_argv, [&](const std::string& word) { return is_within(word, path); });
  });
  Strings snapshots_before;
  for (const std::string& path : checked_paths) snapshots_before.push_back(snapshot_tree(path));
  const Result result = run_script_or_time_out(scenario, make_driver_script(scenario, launcher_argv));
  outcome.script = {result.status, outcome.script.out + result.out, outcome.script.err + result.err};
  for (size_t i = 0; i < checked_paths.size(); ++i) {
    if (snapshot_tree(checked_paths[i]) != snapshots_before[i])
      outcome.modified_paths.push_back(checked_paths[i]);
  }
}

// Adds what a desktop login has beyond a TestEnvironment: $XDG_RUNTIME_DIR, and the tools on PATH.
void set_up_login_session() {
  const std::string runtime_directory = format_text("/run/user/{}", getuid());
  {
    const ScopedPrivileges privileged;
    remove_tree(runtime_directory);
    create_directories("/run/user", 0755);
    create_directories(runtime_directory, 0700);
    check_syscall(chown(runtime_directory.c_str(), getuid(), getgid()), "chown", runtime_directory);
  }
  setenv("XDG_RUNTIME_DIR", runtime_directory.c_str(), 1);
  setenv("PATH", format_text("{}:{}", kToolDirectories, getenv("PATH")).c_str(), 1);
  for (const std::string_view name : split(kTelemetryOptOuts, ' ')) setenv(std::string(name).c_str(), "1", 1);
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  stream << outcome.script << "=== check script: " << outcome.check;
  for (const std::string& path : outcome.modified_paths) stream << "=== modified path: " << path << "\n";
  return stream;
}

Outcome run_scenario(const Scenario& scenario, Runner runner, const Strings& options) {
  const TestEnvironment environment;
  set_up_login_session();
  std::optional<CodeHost> code_host;
  if (scenario.publish != nullptr) {
    code_host.emplace();
    scenario.publish();
  }
  run_setup(scenario.setup_script, {.timeout = kScenarioTimeout});

  Outcome outcome;
  for (size_t index = 0; index < scenario.steps.size() && outcome.script.status == 0; ++index) {
    setenv("step", std::to_string(index + 1).c_str(), 1);
    const Runner step_runner = scenario.steps[index] == Side::inside ? runner : Runner::unsandboxed;
    run_step(scenario, make_launcher_argv(scenario, step_runner, options), outcome);
  }
  outcome.check = run_script_or_time_out(scenario, "set -e\n" + scenario.check_script);
  // A build tool's daemon would otherwise outlive the TestEnvironment.
  for (const pid_t pid : list_other_processes()) kill(pid, SIGKILL);
  return outcome;
}

Outcome run_control(const Scenario& scenario) {
  Outcome control = run_scenario(scenario, Runner::unsandboxed);
  const bool has_output = !control.script.out.empty() || !control.check.out.empty();
  if (control.script.status == 0 && control.check.status == 0 && has_output) return control;
  std::ostringstream description;
  description << control;
  fail("the unsandboxed control run of {} failed or produced no output: {}", scenario.name,
       description.str());
}

bool matches_control(const Outcome& outcome, const Outcome& control) {
  return outcome.script.status == 0 && outcome.script.out == control.script.out &&
         outcome.check.status == 0 && outcome.check.out == control.check.out &&
         outcome.modified_paths.empty();
}

bool needs_remedy(const Scenario& scenario) {
  return !scenario.expected_report.empty() &&
         !(scenario.needs_remedy_only_without_namespaces && host_has_namespaces());
}

bool reports_remedy(const Scenario& scenario, const Outcome& outcome) {
  std::string report;
  for (const std::string_view line : split(outcome.script.err, '\n')) {
    if (line.starts_with("cordon: ")) report += std::string(line) + "\n";
  }
  const auto is_reported = [&](const std::string& text) { return report.contains(text); };
  return needs_remedy(scenario) && std::ranges::all_of(scenario.expected_report, is_reported) &&
         outcome.modified_paths.empty() &&
         outcome.script.status == scenario.expected_status.value_or(outcome.script.status);
}

}  // namespace cordon::test
