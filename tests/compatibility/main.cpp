// Registers a test for each scenario. With `--table [NAME...]`, instead runs the scenarios in cordon, srt and
// Codex, and prints the results as a Markdown table.
#include <algorithm>
#include <iostream>

#include "base/error.h"
#include "compatibility/scenario_runner.h"
#include "support/comparisons.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

// cordon names the entries of the private home directory and /tmp that a successful command used.
bool is_private_file_notice(std::string_view line) {
  return line.contains("private home directory") || line.contains("home directory is private") ||
         line.contains("changed only inside the sandbox");
}

void expect_matches_unsandboxed(const Outcome& outcome, const Outcome& control) {
  EXPECT_TRUE(matches_control(outcome, control))
      << "=== sandboxed: " << outcome << "=== unsandboxed: " << control;
  for (const std::string& output : {outcome.script.out, outcome.script.err}) {
    for (const std::string_view line : split(output, '\n'))
      EXPECT_TRUE(!line.contains("cordon: ") || is_private_file_notice(line) || line.contains(kUndoHint))
          << line;
  }
}

class ScenarioTest : public testing::Test {
 public:
  explicit ScenarioTest(const Scenario& scenario) : scenario_(scenario) {}

  void TestBody() override {
    const Outcome control = run_control(scenario_);
    const Outcome outcome = run_scenario(scenario_, Runner::cordon);
    if (!needs_remedy(scenario_)) return expect_matches_unsandboxed(outcome, control);
    EXPECT_TRUE(reports_remedy(scenario_, outcome))
        << "the report does not contain all of " << join(scenario_.expected_report, ", ") << ": " << outcome;
    if (!scenario_.remedy_options.empty())
      expect_matches_unsandboxed(run_scenario(scenario_, Runner::cordon, scenario_.remedy_options), control);
  }

 private:
  const Scenario& scenario_;
};

void register_tests() {
  const bool runs_extended_scenarios = getenv("CORDON_ALL_SCENARIOS") != nullptr;
  for (const ScenarioGroup* group : get_scenario_groups()) {
    for (const Scenario& scenario : group->scenarios) {
      if (scenario.is_extended && !runs_extended_scenarios) continue;
      testing::RegisterTest(("Compatibility" + group->name).c_str(), scenario.name.c_str(), nullptr, nullptr,
                            __FILE__, __LINE__,
                            [&scenario]() -> testing::Test* { return new ScenarioTest(scenario); });
    }
  }
}

std::string run_table_cell(const Scenario& scenario, Runner runner, const Outcome& control) {
  const Outcome outcome = run_scenario(scenario, runner);
  if (matches_control(outcome, control)) return "works";
  if (runner == Runner::cordon && reports_remedy(scenario, outcome)) return "gives the remedy";
  std::cerr << "=== " << scenario.name << ", column " << static_cast<int>(runner) << ": " << outcome;
  return outcome.script.status == 0 ? "**differs, with status 0**" : "fails";
}

void print_table(const Strings& names) {
  std::cout << "| Scenario | cordon | srt | Codex |\n|---|---|---|---|\n" << std::flush;
  for (const ScenarioGroup* group : get_scenario_groups()) {
    for (const Scenario& scenario : group->scenarios) {
      if (!names.empty() &&
          std::ranges::count(names, scenario.name) + std::ranges::count(names, group->name) == 0)
        continue;
      const Outcome control = run_control(scenario);
      std::string row = "| " + scenario.title + " |";
      for (const Runner runner : {Runner::cordon, Runner::srt, Runner::codex})
        row += " " + run_table_cell(scenario, runner, control) + " |";
      std::cout << row << '\n' << std::flush;
    }
  }
}

}  // namespace

std::vector<const ScenarioGroup*>& get_scenario_groups() {
  static std::vector<const ScenarioGroup*> groups;
  return groups;
}

ScenarioGroup::ScenarioGroup(const char* group_name, std::initializer_list<Scenario> group_scenarios)
    : name(group_name), scenarios(group_scenarios) {
  get_scenario_groups().push_back(this);
}

}  // namespace cordon::test

int main(int argc, char** argv) {
  using namespace cordon::test;
  testing::InitGoogleMock(&argc, argv);
  std::ranges::sort(get_scenario_groups(), {}, &ScenarioGroup::name);
  if (!GTEST_FLAG_GET(list_tests)) enter_test_namespaces();
  if (argc < 2 || std::string_view(argv[1]) != "--table") {
    register_tests();
    return RUN_ALL_TESTS();
  }
  try {
    print_table(cordon::from_c_strings(argv + 2));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
