// Measures the broker's overhead on real workloads, against the same workloads unconfined.
#include "base/error.h"
#include "base/format.h"
#include "bench.h"
#include "npm_project.h"
#include "support/code_host.h"
#include "support/workloads.h"

namespace cordon::bench {
namespace {

using test::run_setup;

void compare_workload(const std::string& label, int round_count, const std::string& script,
                      const std::string& setup_script, std::optional<double> target,
                      const Strings& flags = {}) {
  const Strings argv = {"sh", "-ec", script};
  const auto times =
      measure_medians(round_count, {make_program_timer(wrap_in_cordon(argv, flags), setup_script),
                                    make_program_timer(argv, setup_script)});
  add_ratio(label, times[0], "native", times[1], target);
}

// Also reports the cost of the seccomp notification round trips alone.
void compare_with_noop_broker(const std::string& label, const std::string& script,
                              const std::string& setup_script, double target) {
  const Strings argv = {"sh", "-ec", script};
  const auto times =
      measure_medians(9, {make_program_timer(wrap_in_cordon(argv), setup_script),
                          make_program_timer({"noop_broker", "sh", "-ec", script}, setup_script),
                          make_program_timer(argv, setup_script)});
  add_ratio(label, times[0], "native", times[2], target);
  add_ratio("Lower bound: syscalls trapped, with no checks", times[1], "native", times[2]);
}

void create_small_files(const std::string& directory, int count) {
  for (int i = 0; i < count; ++i) {
    test::write_text(format_text("{}/{}/{}.txt", directory, i / 50, i), format_text("{:.<1000}\n", i));
  }
}

// Builds all of cordon once in the sandbox. The timed rounds rebuild only a part; full builds would take 15
// minutes.
const Benchmark kBuildBenchmark("build", [] {
  run_setup("cp -r " + test::kSource + "/. .");
  const std::string full_build_script =
      "cmake --preset release; ninja -C build/release; build/release/bin/cordon config";
  make_program_timer(wrap_in_cordon({"sh", "-ec", full_build_script}))();
  compare_workload("A parallel C++ build: cordon's `src/base`, and linking", 7, "ninja -C build/release",
                   "find build/release/src/base -name '*.o' ! -name 'json.*' -delete", 1.05);
});

const Benchmark kSearchBenchmark("search", [] {
  run_setup("cp -r /usr/include .; sync");
  const std::string script = "grep -rE 'struct +[a-z_]+_ops' .";
  compare_workload("A recursive search of the system's headers", 21, script, "", 1.05);
  compare_workload("The same under a `denyRead` glob", 9, script, "", {}, {"--deny-read", "**/*.key"});
});

const Benchmark kGitAddBenchmark("git-add", [] {
  create_small_files(".", 5000);
  compare_with_noop_broker("`git add` of 5,000 new files", "git add .", "rm -rf .git; git init -q; sync",
                           1.2);
});

const Benchmark kNpmInstallBenchmark("npm-install", [] {
  const test::CodeHost host;
  create_npm_project();
  compare_workload("`npm install` of 100 packages with 4,000 files, nothing cached", 7,
                   "npm install --cache cache", "rm -rf cache node_modules package-lock.json; sync", 1.2,
                   {"--allow-domain", test::kService});
});

const Benchmark kUnpackBenchmark("unpack", [] {
  create_small_files("tree", 10'000);
  run_setup("tar cf tree.tar tree; rm -r tree");
  compare_with_noop_broker("Unpacking 10,000 small files, then removing them", "tar xf tree.tar; rm -r tree",
                           "sync", 1.5);
});

const Benchmark kEintrBenchmark("eintr", [] {
  const auto count = [] { return std::stod(run_setup("cordon run -- edge_cases interruptions 30000")); };
  add_measurement("Spurious `EINTR` under a 1 kHz timer", measure_medians(5, {count})[0], "in 30,000 calls");
  int failure_count = 0;
  for (int round = 0; round < 20; ++round) {
    run_setup("find . -mindepth 1 -delete");
    const test::Result result = test::run_sandboxed(test::kSignalHeavyWorkload);
    failure_count += result.status != 0 || !result.err.empty() ? 1 : 0;
  }
  add_measurement("Failures of dash, make, git, Node or Python at work under signals", failure_count,
                  "in 20 runs", 0);
});

}  // namespace
}  // namespace cordon::bench
