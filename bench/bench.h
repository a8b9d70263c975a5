// The benchmark framework. Each benchmark runs in a new test::`TestEnvironment` and adds rows to one Markdown
// table.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "support/disk.h"
#include "support/process.h"
#include "support/test_environment.h"

namespace cordon::bench {

// The baseline for cordon's startup time.
inline const Strings kBubblewrap = {"bwrap", "--unshare-all", "--ro-bind", "/",     "/",
                                    "--dev", "/dev",          "--proc",    "/proc", "/bin/true"};

// Registers a benchmark; define instances at namespace scope. `./dev bench NAME` runs a single benchmark.
struct Benchmark {
  Benchmark(const char* name, void (*body)());
};

// Returns one sample, usually in seconds.
using Sampler = std::function<double()>;

// Returns the median of each sampler. After a warm-up round the samplers are interleaved, so that noise
// affects them equally.
std::vector<double> measure_medians(int round_count, const std::vector<Sampler>& samplers);

// Returns a sampler that runs `setup_script` untimed, then times `argv` in the working directory with stdout
// discarded. The sampler throws if the program fails.
Sampler make_program_timer(const Strings& argv, const std::string& setup_script = "");

// Returns a sampler that times `action`.
Sampler make_call_timer(std::function<void()> action);

// Returns a sampler that times `line` through an MCP server. The server lives as long as the sampler.
Sampler make_mcp_timer(const std::string& line);

// Returns a sampler that times /bin/true in a libcordon session in the working directory. The session lives
// as long as the sampler.
Sampler make_library_timer();

// Returns `argv` prefixed with `cordon run FLAGS --`.
Strings wrap_in_cordon(const Strings& argv, const Strings& flags = {});

// Prints a row that compares `seconds` with `baseline_seconds`. `target` is the maximum acceptable ratio.
void add_ratio(const std::string& label, double seconds, const std::string& baseline, double baseline_seconds,
               std::optional<double> target = {});

// Prints a row with an absolute `value`. `target` is the maximum acceptable value.
void add_measurement(const std::string& label, double value, const std::string& unit,
                     std::optional<double> target = {});

}  // namespace cordon::bench
