// Measures scalability. Each row compares a large case with a case of a tenth of its size.
#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/json.h"
#include "bench.h"
#include "support/hosts.h"
#include "support/web_server.h"

namespace cordon::bench {
namespace {

using test::kCordon;
using test::run_setup;

// The number of settings entries of each kind.
struct SettingsSize {
  int write_rule_count = 0;
  int hidden_file_count = 0;
  int host_count = 0;
  int bash_rule_count = 0;

  SettingsSize scale_to_tenth() const {
    return {write_rule_count / 10, hidden_file_count / 10, host_count / 10, bash_rule_count / 10};
  }
};

constexpr SettingsSize kAllLimits{1000, 1000, 10'000, 10'000};

Json generate_list(int count, const std::function<std::string(int)>& make_entry) {
  Json list = Json::array();
  for (int i = 0; i < count; ++i) list.items.push_back(Json::string(make_entry(i)));
  return list;
}

// Creates a home directory with settings of the given `size`, for cordon and for `cordon srt`, and returns
// its path.
std::string create_home(const SettingsSize& size) {
  const std::string home = format_text("/var/tmp/{}-{}-{}-{}", size.write_rule_count, size.hidden_file_count,
                                       size.host_count, size.bash_rule_count);
  const auto create_hidden_file = [&](int i) {
    const std::string path = format_text("{}/data/{}/{}.key", home, i / 10, i);
    test::write_text(path, "dummy");
    return path;
  };
  const auto make_deny_pattern = [](int i) {
    return test::kProject + (i % 10 == 0 ? format_text("/**/*.kind{}", i) : format_text("/vendor/{}", i));
  };
  const auto make_host_pattern = [](int i) {
    return i == 0 ? test::kService : format_text("{}name{}.test", i % 2 == 0 ? "*." : "", i);
  };
  const Json sandbox = Json::object(
      {{"filesystem", Json::object({{"denyRead", generate_list(size.hidden_file_count, create_hidden_file)},
                                    {"denyWrite", generate_list(size.write_rule_count, make_deny_pattern)},
                                    {"allowWrite", Json::array()}})},
       {"network", Json::object({{"allowedDomains", generate_list(size.host_count, make_host_pattern)},
                                 {"deniedDomains", Json::array()}})}});
  const Json rules =
      generate_list(size.bash_rule_count, [](int i) { return format_text("Bash(npm run task{} *)", i); });
  test::write_text(home + "/.srt-settings.json", to_json(sandbox));
  test::write_text(
      home + "/.claude/settings.json",
      to_json(Json::object({{"sandbox", sandbox}, {"permissions", Json::object({{"deny", rules}})}})));
  return home;
}

// `make_sampler` and the sampler that it returns both run with HOME set to the home directory for each size.
void compare_sizes(const std::string& label, const SettingsSize& size, int round_count,
                   const std::function<Sampler()>& make_sampler) {
  std::vector<Sampler> samplers;
  for (const std::string& home : {create_home(size), create_home(size.scale_to_tenth())}) {
    setenv("HOME", home.c_str(), 1);
    samplers.emplace_back([home, sampler = make_sampler()] {
      setenv("HOME", home.c_str(), 1);
      return sampler();
    });
  }
  const auto times = measure_medians(round_count, samplers);
  add_ratio(label, times[0], "a tenth", times[1]);
}

void compare_sizes(const std::string& label, const SettingsSize& size, int round_count, const Strings& argv,
                   const std::string& setup_script = "") {
  compare_sizes(label, size, round_count, [&] { return make_program_timer(argv, setup_script); });
}

const Benchmark kScaleSettingsBenchmark("scale-settings", [] {
  run_setup("git init -q");
  const Strings start = wrap_in_cordon({"/bin/true"});
  compare_sizes("Start with 1,000 `denyWrite` rules", {.write_rule_count = 1000}, 30, start);
  compare_sizes("Start with 1,000 hidden files", {.hidden_file_count = 1000}, 30, start);
  compare_sizes("Start with 10,000 hosts", {.host_count = 10'000}, 30, start);
  compare_sizes("Start with 10,000 Bash rules", {.bash_rule_count = 10'000}, 30, start);
  compare_sizes("All four: `run`", kAllLimits, 15, start);
  for (const char* host : {"docker", "wsl-mirrored", "no-landlock"})
    compare_sizes(format_text("All four: `run`, as on {}", host), kAllLimits, 15,
                  test::wrap_for_host(host, start));
  compare_sizes("All four: `bash`", kAllLimits, 15, {kCordon, "bash", "-c", "true"});
  compare_sizes("All four: `check`", kAllLimits, 15, {kCordon, "check", "-c", "true"});
  compare_sizes("All four: `srt`", kAllLimits, 15, {kCordon, "srt", "/bin/true"});
  test::write_text("event", R"({"hook_event_name": "PreToolUse", "session_id": "one", "tool_name": "Bash",
                           "cwd": ")" +
                                test::kProject + R"(", "tool_input": {"command": "true"}})");
  setenv("CLAUDE_PROJECT_DIR", test::kProject.c_str(), 1);
  compare_sizes("All four: the hook's decision", kAllLimits, 15, {"sh", "-c", "exec cordon hook < event"});
  compare_sizes("All four: a session", kAllLimits, 15, [sessions = 0]() mutable {
    return make_program_timer(wrap_in_cordon({"/bin/true"}, {"--session", std::to_string(++sessions)}));
  });
  test::run_cordon({"session", "stop", "--all"});
  compare_sizes("All four: MCP", kAllLimits, 15, [] { return make_mcp_timer("/bin/true"); });
  compare_sizes("All four: the library", kAllLimits, 15, make_library_timer);
});

const Benchmark kScaleWorkBenchmark("scale-work", [] {
  const test::WebServer server;
  run_setup("mkdir files; echo small > files/small", {.cwd = test::WebServer::kDirectory});
  run_setup("git init -q; cp -r /usr/include/linux .; tar cf tree.tar linux");
  compare_sizes("Unpacking under 1,000 `denyWrite` rules", {.write_rule_count = 1000}, 5,
                wrap_in_cordon({"tar", "xf", "tree.tar"}), "rm -rf linux");
  compare_sizes("Unpacking under 1,000 hidden files", {.hidden_file_count = 1000}, 5,
                wrap_in_cordon({"tar", "xf", "tree.tar"}), "rm -rf linux");
  compare_sizes("A search under 1,000 hidden files, as on docker", {.hidden_file_count = 1000}, 5,
                test::wrap_for_host("docker", wrap_in_cordon({"grep", "-r", "_ops", "/usr/include/linux"})));
  const auto build_fetch_argv = [](int count) {
    return Strings{"curl", "-fsS", "-H", "Connection: close",
                   format_text("http://svc.test/files/small?[1-{}]", count)};
  };
  compare_sizes("400 connections under 10,000 hosts", {.host_count = 10'000}, 5,
                wrap_in_cordon(build_fetch_argv(400)));

  setenv("HOME", create_home({.host_count = 1}).c_str(), 1);
  const auto compare_tenfold = [](const std::string& label, int amount,
                                  const std::function<Sampler(int)>& make_sampler) {
    const auto times = measure_medians(3, {make_sampler(amount), make_sampler(amount / 10)});
    add_ratio(label, times[0], "a tenth", times[1]);
  };
  compare_tenfold("4,000 connections in a row", 4000,
                  [&](int count) { return make_program_timer(wrap_in_cordon(build_fetch_argv(count))); });
  const auto make_parallel_builder = [](const std::string& job) {
    return [job](int job_count) {
      return Strings{"sh", "-c", format_text("seq {0} | xargs -P {0} -I N {1}", job_count, job)};
    };
  };
  compare_tenfold("200 jobs at once, each making 50 files", 200, [&](int job_count) {
    return make_program_timer(wrap_in_cordon(make_parallel_builder(
                                  "sh -c 'mkdir -p jobs/N; cd jobs/N; touch $(seq 50)'")(job_count)),
                              "rm -rf jobs");
  });
  compare_tenfold("200 sandboxes at once", 200, [&](int job_count) {
    return make_program_timer(make_parallel_builder("cordon run -- touch file")(job_count));
  });
  compare_tenfold("100 commands at once in a session", 100, [&](int job_count) {
    return make_program_timer(make_parallel_builder("cordon run --session shared -- touch file")(job_count));
  });
  const auto build_output_command = [](int megabytes) {
    return format_text("yes a line of a build log | head -c {}M", megabytes);
  };
  compare_tenfold("500 MB of output: `run`", 500, [&](int size) {
    return make_program_timer({"sh", "-c", "cordon run -c '" + build_output_command(size) + "' | cat"});
  });
  compare_tenfold("500 MB of output: a session", 500, [&](int size) {
    return make_program_timer(
        {"sh", "-c", "cordon run --session shared -c '" + build_output_command(size) + "' | cat"});
  });
  compare_tenfold("500 MB of output: MCP", 500,
                  [&](int size) { return make_mcp_timer(build_output_command(size)); });
  test::run_cordon({"session", "stop", "--all"});
});

}  // namespace
}  // namespace cordon::bench
