// Measures the journal's cost: each workload with it, against the same without it.
#include "base/format.h"
#include "bench.h"
#include "npm_project.h"
#include "support/code_host.h"

namespace cordon::bench {
namespace {

using test::run_setup;

const Strings kWithoutJournal = {"--settings", R"({"sandbox": {"journal": {"enabled": false}}})"};
const Strings kWithJournal = {"--settings", R"({"sandbox": {"journal": {"enabled": true}}})"};

void compare_journal(const std::string& label, int round_count, const Strings& argv,
                     const std::string& setup_script, double target, const Strings& extra_flags = {},
                     bool is_in_session = false) {
  std::vector<Sampler> samplers;
  for (Strings flags : {kWithJournal, kWithoutJournal}) {
    flags.append_range(extra_flags);
    if (is_in_session) flags.insert(flags.end(), {"--session", std::to_string(samplers.size())});
    samplers.push_back(make_program_timer(wrap_in_cordon(argv, flags), setup_script));
  }
  const auto times = measure_medians(round_count, samplers);
  add_ratio(label, times[0], "no journal", times[1], target);
}

std::string make_tree_script(int file_count) {
  return format_text(
      "python3 -c \"\nimport os\nfor i in range({}):\n  os.makedirs(f'tree/{{i // 100}}', exist_ok=True)\n"
      "  open(f'tree/{{i // 100}}/{{i}}', 'w').write(f'{{i}}\\n' * 100)\"; ",
      file_count);
}

const Benchmark kJournalStartBenchmark("journal-start", [] {
  run_setup("git init -q; cp -r /usr/include/linux .; sync");
  compare_journal("Journal: a cold start", 300, {"/bin/true"}, "", 1.0);
  compare_journal("Journal: `/bin/true` in a session", 300, {"/bin/true"}, "", 1.0, {}, true);
  compare_journal("Journal: a search", 100, {"grep", "-rc", "struct", "linux"}, "", 1.0);
  test::run_cordon({"session", "stop", "--all"});
});

const Benchmark kJournalBuildBenchmark("journal-build", [] {
  run_setup(
      "for i in {1..60}; do printf '#include <stdio.h>\\n#include <stdlib.h>\\nvoid f%d(void) { "
      "puts(getenv(\"A\")); }\\n' $i > $i.c; "
      "done; echo 'int main(void) {}' > main.c; printf 'program: $(patsubst %%.c,%%.o,$(wildcard "
      "*.c))\\n\\tcc -o $@ $^\\n' > Makefile");
  compare_journal("Journal: rebuilding 60 small C files", 15, {"make", "-j2", "-B"}, "sync", 1.05);
});

const Benchmark kJournalNpmBenchmark("journal-npm", [] {
  const test::CodeHost host;
  create_npm_project();
  compare_journal("Journal: `npm install` of 4,000 files", 11, {"npm", "install"},
                  "rm -rf node_modules package-lock.json; sync", 1.05, {"--allow-domain", test::kService});
});

const Benchmark kJournalRemovalBenchmark("journal-remove", [] {
  compare_journal("Journal: removing 10,000 existing files", 9, {"rm", "-r", "tree"},
                  make_tree_script(10'000) + "sync", 1.4);
});

const Benchmark kJournalEditBenchmark("journal-edit", [] {
  const test::Options options{.timeout = std::chrono::minutes(10)};
  for (const auto& [name, file_count] : {std::pair("large", 100'000), std::pair("small", 100)}) {
    run_setup(format_text("mkdir ~/{0}; cd ~/{0}; {1}git init -q; git config gc.auto 0; git add .; git "
                          "commit -qm first; git repack -qad",
                          name, make_tree_script(file_count)),
              options);
  }
  const std::string snapshot = "git --git-dir ~/snapshots --work-tree . add -A";
  run_setup("git init -q --bare ~/snapshots; cd ~/large; " + snapshot + "; sync", options);
  const auto time_in = [](const std::string& name, const std::string& script) {
    return make_program_timer({"sh", "-ec", format_text("cd ~/{}; {}", name, script)});
  };
  const std::string edit = "sh -c 'echo $$ > tree/0/0'";
  const std::string confined_edit = "cordon run -q --session edit -- " + edit;
  const auto times = measure_medians(41, {time_in("large", confined_edit), time_in("small", confined_edit),
                                          time_in("large", edit + "; " + snapshot)});
  add_ratio("Journal: a one-file edit among 100,000, in a session", times[0], "a `git add -A` snapshot",
            times[2], 0.05);
  add_ratio("The same", times[0], "among 100 files", times[1], 1.0);
  test::run_cordon({"session", "stop", "--all"});
});

}  // namespace
}  // namespace cordon::bench
