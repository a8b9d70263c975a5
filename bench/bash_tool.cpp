// Measures the overhead that the Bash tool's permission decision adds to a command.

#include "base/format.h"
#include "base/json.h"
#include "bench.h"
#include "support/settings_files.h"

namespace cordon::bench {
namespace {

// Writes `count` Bash rules. None matches the benchmarked command lines, so every rule is evaluated.
void write_rules(int count) {
  Json permissions =
      Json::object({{"allow", Json::array()}, {"ask", Json::array()}, {"deny", Json::array()}});
  for (int i = 0; i < count; ++i) {
    const std::string rule = format_text("Bash({} task{} *)", i % 2 == 0 ? "git" : "npm run", i);
    permissions.items[i % 3].items.push_back(Json::string(rule));
  }
  test::write_text(test::kUserFile, to_json(Json::object({{"permissions", permissions}}), 2));
}

const Benchmark kCheckBenchmark("check", [] {
  test::run_setup("git init -q");
  write_rules(1000);
  test::write_text(test::kLocalFile, test::make_settings_json("sandbox.autoAllowBashIfSandboxed", "false"));
  const Strings argv{test::kCordon, "check", "-c",
                     "git status && npm run build -- --watch=false 2>&1 | tail -n 20"};
  const auto times = measure_medians(300, {make_program_timer(argv), make_program_timer(kBubblewrap)});
  add_ratio("`cordon check` with 1,000 rules", times[0], "bubblewrap's start", times[1], 0.5);
});

const Benchmark kBashBenchmark("bash", [] {
  test::run_setup("git init -q");
  write_rules(1000);
  const auto times = measure_medians(300, {make_program_timer({test::kCordon, "bash", "-c", "true"}),
                                           make_program_timer({test::kCordon, "run", "-c", "true"})});
  add_ratio("`cordon bash` with 1,000 rules", times[0], "`cordon run -c`", times[1], 1.1);
});

}  // namespace
}  // namespace cordon::bench
