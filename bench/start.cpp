// Measures the time and memory of a launch.
#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "bench.h"
#include "support/peers.h"

namespace cordon::bench {
namespace {

using test::run_setup;

const Strings kTrue = {"/bin/true"};

// Creates a developer's environment: a repository, settings with a network policy, and a home directory of
// 300 entries. Of those, `user_entry_count` start with no dot, and each of them takes a mount.
void create_user_environment(int user_entry_count = 40) {
  run_setup("git init -q");
  test::write_text("~/.claude/settings.json",
                   R"({"sandbox": {"network": {"allowedDomains": ["svc.test"]}}})");
  run_setup(format_text(R"sh(cd
    mkdir -p .ssh .aws .nvm/versions .rustup .pyenv .cargo/{{bin,registry}} .npm/_cacache .cache/{{pip,uv}} .local/{{bin,share}} .config/{{git,gh}}
    for file in .ssh/{{id_ed25519,known_hosts,config}} .aws/credentials .config/git/ignore; do echo '# dummy' > $file; done
    for file in .bashrc .profile .zshrc; do for i in {{1..100}}; do echo "alias a$i='ls -l $i'"; done > $file; done
    echo fund=false > .npmrc
    for i in {{1..30}}; do mkdir .config/app$i .cache/app$i .local/share/app$i; done
    for ((i = 1; i < {}; i++)); do if ((i % 2)); then mkdir directory$i; else echo text > file$i; fi; done
    for ((i = $(ls -A | wc -l); i < 300; i++)); do if ((i % 2)); then mkdir .app$i; else echo text > .app$i; fi; done)sh",
                        user_entry_count));
}

Strings append_true_command(Strings launcher) {
  launcher.push_back(kTrue[0]);
  return launcher;
}

// Each baseline runs in separate rounds, so that a heavy one does not evict the caches for a light one.
void compare_start(const std::string& baseline, const Strings& argv, int round_count,
                   std::optional<double> target) {
  const auto times =
      measure_medians(round_count, {make_program_timer(wrap_in_cordon(kTrue)), make_program_timer(argv)});
  add_ratio("Start of `/bin/true`", times[0], baseline, times[1], target);
}

const Benchmark kStartBenchmark("start", [] {
  create_user_environment();
  compare_start("bubblewrap", kBubblewrap, 300, 0.75);
  compare_start("Codex", append_true_command(test::make_codex_launcher(false)), 50, 0.1);
  compare_start("srt", append_true_command(test::make_srt_launcher(true, {"~/.ssh", "~/.aws"})), 15, {});
});

const Benchmark kStartFullBenchmark("start-full", [] {
  create_user_environment(280);
  const auto times =
      measure_medians(300, {make_program_timer(wrap_in_cordon(kTrue)), make_program_timer(kBubblewrap)});
  add_ratio("The same where 280 of the home directory's entries start with no dot", times[0], "bubblewrap",
            times[1]);
});

Sampler run_in_directory(const std::string& directory, const Sampler& sampler) {
  return [=] {
    check_syscall(chdir(test::to_absolute_path(directory).c_str()), "enter", directory);
    return sampler();
  };
}

const Benchmark kStartLargeBenchmark("start-large", [] {
  create_user_environment();
  run_setup("git init -q ~/large; ln -s . ~/large/loop");
  for (int i = 0; i < 250'000; ++i)
    create_directories(format_text("{}/large/{}/{}", test::kHome, i / 500, i), 0755);
  sync();
  const Sampler launch = make_program_timer(wrap_in_cordon(kTrue));
  const auto times =
      measure_medians(300, {run_in_directory("~/large", launch), run_in_directory(".", launch)});
  add_ratio("Start in a project of 250,000 directories", times[0], "an empty project", times[1], 1.05);
});

Sampler make_timer_with_home(const std::string& home) {
  return [=, launch = make_program_timer(wrap_in_cordon(kTrue))] {
    setenv("HOME", home.c_str(), 1);
    return launch();
  };
}

const Benchmark kStartCachesBenchmark("start-caches", [] {
  const std::string empty_home = "/var/tmp/none", populated_home = "/var/tmp/all";
  run_setup("git init -q; git init -q ~/rust; mkdir " + empty_home + " " + populated_home + "; cd " +
            populated_home + R"(
    mkdir -p .npm/_cacache .cache/{pip,uv,go-build,ccache} .cargo/{bin,registry,git} go/{bin,pkg/mod} .m2/repository
    mkdir -p .gradle/{caches,wrapper}; touch .npmrc .cargo/config.toml .m2/settings.xml .gradle/gradle.properties
    cd ~/rust; HOME=$OLDPWD cordon run -c 'touch $CARGO_HOME/registry')");
  const auto times = measure_medians(300, {run_in_directory(".", make_timer_with_home(empty_home)),
                                           run_in_directory(".", make_timer_with_home(populated_home)),
                                           run_in_directory("~/rust", make_timer_with_home(populated_home))});
  add_ratio("Start for a user who has every package cache", times[1], "none", times[0]);
  add_ratio("The same in a project that has used cargo", times[2], "none", times[0]);
});

const Benchmark kStartGlobBenchmark("start-glob", [] {
  create_user_environment();
  for (int i = 0; i < 5000; ++i) test::write_text(format_text("{}/{}.key", i / 50, i), "dummy");
  const auto times =
      measure_medians(100, {make_program_timer(wrap_in_cordon(kTrue, {"--deny-read", "**/*.key"})),
                            make_program_timer(wrap_in_cordon(kTrue))});
  add_ratio("Start with a `denyRead` glob over 5,000 files", times[0], "no glob", times[1]);
});

// Returns the sum of `field` in /proc/PID/`file`, in MB, over every process except the command, which is
// `cat`.
double sum_megabytes(const std::string& file, const std::string& field) {
  const test::ScopedPrivileges privileged;
  double total = 0;
  for (const pid_t pid : test::list_other_processes()) {
    if (test::read_text(format_text("/proc/{}/comm", pid)) == "cat\n") continue;
    const std::string text = test::read_text(format_text("/proc/{}/{}", pid, file));
    total += std::stod(text.substr(text.find(field) + field.size())) * 1024 / 1e6;
  }
  return total;
}

void measure_memory(const std::string& label, const Strings& argv, std::optional<double> target) {
  test::Process process(argv, {.input = "ready"});
  if (!process.wait_for_output("ready")) fail("{} failed: {}", argv[0], process.get_partial_result().err);
  add_measurement("Peak memory of " + label, sum_megabytes("status", "\nVmHWM:"), "MB", target);
  add_measurement("The same now, shared pages counted once", sum_megabytes("smaps_rollup", "\nPss:"), "MB");
  process.finish();
}

const Benchmark kMemoryBenchmark("memory", [] {
  create_user_environment();
  measure_memory("cordon's processes", wrap_in_cordon({"sh", "-c", "touch $(seq 1000) && exec cat"}), 8);
  const test::Server server(test::Machine::service, 80, [](int) {});
  measure_memory("those and the proxy, after a connection",
                 wrap_in_cordon({"bash", "-c", "cat < /dev/tcp/svc.test/80 && exec cat"}), {});
});

}  // namespace
}  // namespace cordon::bench
