// Measures the cost of provenance checks and hidden files for common git commands, including sandbox startup.

#include "base/format.h"
#include "bench.h"

namespace cordon::bench {
namespace {

void compare_git_command(const std::string& label, const Strings& argv, const Strings& flags = {}) {
  const auto times =
      measure_medians(21, {make_program_timer(wrap_in_cordon(argv, flags)), make_program_timer(argv)});
  add_ratio(label, times[0], "native", times[1]);
}

// Creates the branch `name`, on which each of `file_count` protected files differs from the current branch.
void create_branches(const std::string& name, int file_count) {
  test::run_setup(format_text(R"(
    mkdir -p .claude/commands; for n in $(seq {1}); do echo {0} $n > .claude/commands/$n.md; done
    git add .; git commit -qm old; git switch -qc {0}
    sed -i s/$/new/ .claude/commands/*; git commit -qam new)",
                              name, file_count));
}

const Benchmark kGitBenchmark("git", [] {
  test::run_setup(R"(
    git init -qb main; git config gc.auto 0
    for n in $(seq 20000); do
      printf 'commit refs/heads/main\ncommitter a <a@b> %d +0000\ndata 0\nM 644 inline %d/%d\ndata 5\n%05d\n' $n $((n / 100)) $n $n
    done | git fast-import --quiet
    git reset -q --hard; echo old > .env; git add .env; git commit -qm env; echo new > .env)");
  const Strings switch_round_trip{"sh", "-ec", "git switch -q -; git switch -q -"};
  create_branches("few", 3);
  compare_git_command("`git commit`, with 20,000 files and commits",
                      {"git", "commit", "-q", "--allow-empty", "-m", "a"});
  compare_git_command("`git status` there", {"git", "status"});
  compare_git_command("The same with a hidden tracked file", {"git", "status"}, {"--deny-read", ".env"});
  compare_git_command("`git switch` and back, across 3 protected files", switch_round_trip);
  create_branches("many", 100);
  compare_git_command("The same across 100", switch_round_trip);
});

}  // namespace
}  // namespace cordon::bench
