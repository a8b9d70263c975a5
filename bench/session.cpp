// Measures the per-command cost in a running session.
#include "bench.h"

namespace cordon::bench {
namespace {

const Benchmark kSessionBenchmark("session", [] {
  test::run_setup("git init -q");
  for (const char* file : {"~/.ssh/id_ed25519", "~/.aws/credentials"}) test::write_text(file, "dummy");
  const auto times =
      measure_medians(300, {make_program_timer(wrap_in_cordon({"/bin/true"}, {"--session", "warm"})),
                            make_program_timer(kBubblewrap)});
  add_ratio("`/bin/true` in a warm session, from the command line", times[0], "bubblewrap", times[1], 0.4);
  test::run_cordon({"session", "stop", "--all"});
});

}  // namespace
}  // namespace cordon::bench
