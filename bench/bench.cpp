#include "bench.h"

#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>
#include <print>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"

namespace cordon::bench {
namespace {

std::map<std::string, void (*)()>& get_benchmarks() {
  static std::map<std::string, void (*)()> registry;
  return registry;
}

// Uses posix_spawn, because the fork and thread of test::Process would distort a startup time of a few
// milliseconds.
double time_program(const Strings& argv) {
  const char* stderr_path = "/dev/shm/errors";
  posix_spawn_file_actions_t file_actions;
  posix_spawn_file_actions_init(&file_actions);
  posix_spawn_file_actions_addopen(&file_actions, 0, "/dev/null", O_RDONLY, 0);
  // grep exits early if stdout is /dev/null.
  posix_spawn_file_actions_addopen(&file_actions, 1, "/dev/zero", O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&file_actions, 2, stderr_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const auto arguments = to_c_strings(argv);
  pid_t child = 0;
  int status = -1;
  const auto start = std::chrono::steady_clock::now();
  if (posix_spawnp(&child, arguments[0], &file_actions, nullptr, arguments.data(), environ) == 0)
    waitpid(child, &status, 0);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  posix_spawn_file_actions_destroy(&file_actions);
  if (status != 0) fail("{} failed:\n{}", join(argv, " "), read_file(stderr_path).value_or(""));
  return elapsed.count();
}

std::string format_duration(double seconds) {
  return seconds < 1 ? format_text("{:.3g} ms", seconds * 1000) : format_text("{:.2f} s", seconds);
}

std::string format_target(double value, std::optional<double> target, const std::string& unit) {
  return target ? format_text("≤ {:.3g}{}: {}", *target, unit, value <= *target ? "met" : "**missed**") : "";
}

void print_row(const Strings& cells) {
  std::print("| {} |\n", join(cells, " | "));
  fflush(stdout);
}

bool run_benchmark(const std::string& name) try {
  const test::TestEnvironment test_environment;
  get_benchmarks().at(name)();
  return true;
} catch (const std::exception& error) {
  std::print(stderr, "{}: {}\n", name, error.what());
  return false;
}

int run_benchmarks(Strings names) {
  Strings known_names;
  for (const auto& entry : get_benchmarks()) known_names.push_back(entry.first);
  for (const auto& name : names) {
    if (!get_benchmarks().contains(name))
      fail("unknown benchmark {}; expected one of: {}", name, join(known_names, ", "));
  }
  if (names.empty()) names = known_names;
  test::enter_test_namespaces();
  utsname system{};
  uname(&system);
  std::print("Linux {}, {}, {} cores\n\n", system.release, system.machine,
             std::thread::hardware_concurrency());
  print_row({"Measure", "cordon", "Against", "Ratio", "Target"});
  print_row({"---", "---", "---", "---", "---"});
  return std::count_if(names.begin(), names.end(), run_benchmark) == std::ssize(names) ? 0 : 1;
}

}  // namespace

Benchmark::Benchmark(const char* name, void (*body)()) {
  get_benchmarks()[name] = body;
}

std::vector<double> measure_medians(int round_count, const std::vector<Sampler>& samplers) {
  for (const Sampler& sampler : samplers) sampler();
  std::vector<std::vector<double>> samples(samplers.size());
  for (int round = 0; round < round_count; ++round) {
    for (size_t step = 0; step < samplers.size(); ++step) {
      const size_t index = round % 2 == 0 ? step : samplers.size() - 1 - step;
      samples[index].push_back(samplers[index]());
    }
  }
  std::vector<double> result;
  for (auto& values : samples) {
    std::sort(values.begin(), values.end());
    result.push_back((values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2);
  }
  return result;
}

Sampler make_program_timer(const Strings& argv, const std::string& setup_script) {
  return [=] {
    if (!setup_script.empty()) test::run_setup(setup_script, {.timeout = std::chrono::minutes(5)});
    return time_program(argv);
  };
}

Sampler make_call_timer(std::function<void()> action) {
  return [act = std::move(action)] {
    const auto start = std::chrono::steady_clock::now();
    act();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

Strings wrap_in_cordon(const Strings& argv, const Strings& flags) {
  Strings wrapped_argv = {test::kCordon, "run"};
  wrapped_argv.insert(wrapped_argv.end(), flags.begin(), flags.end());
  wrapped_argv.emplace_back("--");
  wrapped_argv.insert(wrapped_argv.end(), argv.begin(), argv.end());
  return wrapped_argv;
}

void add_ratio(const std::string& label, double seconds, const std::string& baseline, double baseline_seconds,
               std::optional<double> target) {
  const double ratio = seconds / baseline_seconds;
  print_row({label, format_duration(seconds), baseline + ", " + format_duration(baseline_seconds),
             format_text("{:.{}f}×", ratio, ratio < 0.2 ? 3 : 2), format_target(ratio, target, "×")});
}

void add_measurement(const std::string& label, double value, const std::string& unit,
                     std::optional<double> target) {
  print_row({label, format_text("{:.4g} {}", value, unit), "", "", format_target(value, target, " " + unit)});
}

}  // namespace cordon::bench

int main(int argc, char** argv) try {
  return cordon::bench::run_benchmarks({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fprintf(stderr, "bench: %s\n", error.what());
  return 2;
}
