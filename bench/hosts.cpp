// Measures the isolation modes for restricted hosts. The host emulator runs on both sides of each ratio.
#include "support/hosts.h"

#include "base/error.h"
#include "base/format.h"
#include "bench.h"
#include "support/web_server.h"

namespace cordon::bench {
namespace {

using test::run_setup;
using test::wrap_for_host;

const Strings kHosts{"ubuntu", "docker", "wsl-mirrored", "no-landlock"};

void compare_on_host(const std::string& host, const std::string& label, int round_count,
                     const std::string& script, const std::string& setup_script = "") {
  const Strings argv = {"sh", "-ec", script};
  const auto times = measure_medians(
      round_count,
      {make_program_timer(wrap_for_host(host, wrap_in_cordon(argv, {"--allow-domain", test::kService})),
                          setup_script),
       make_program_timer(wrap_for_host(host, argv), setup_script)});
  add_ratio(format_text("As on {}: {}", host, label), times[0], "native", times[1]);
}

const Benchmark kHostsStartBenchmark("hosts-start", [] {
  run_setup("git init -q");
  for (const std::string& host : kHosts) {
    // bubblewrap cannot start on ubuntu or docker.
    const std::string baseline_host = host == "ubuntu" || host == "docker" ? "native" : host;
    const auto times =
        measure_medians(300, {make_program_timer(wrap_for_host(host, wrap_in_cordon({"/bin/true"}))),
                              make_program_timer(wrap_for_host(baseline_host, kBubblewrap))});
    add_ratio(format_text("As on {}: start of `/bin/true`", host), times[0], "bubblewrap", times[1], 1);
  }
});

const Benchmark kHostsBenchmark("hosts", [] {
  const test::WebServer server;
  run_setup("mkdir files; head -c 512M /dev/zero > files/big; echo small > files/small",
            {.cwd = test::WebServer::kDirectory});
  run_setup("cp -r " + test::kSource + "/src /usr/include/linux .; tar cf tree.tar linux; sync");
  for (const std::string& host : kHosts) {
    compare_on_host(host, "compiling a C++ file", 5,
                    "c++ -std=c++23 -O2 -Isrc -c src/base/paths.cpp -o paths.o");
    compare_on_host(host, "a recursive search of the system's headers", 7,
                    "grep -rE 'struct +[a-z_]+_ops' /usr/include");
    compare_on_host(host, "unpacking the kernel's headers", 7, "tar xf tree.tar", "rm -rf linux; sync");
    compare_on_host(host, "a 512 MB download", 5, "curl -fsS http://svc.test/files/big");
    compare_on_host(host, "400 new connections in a row", 9,
                    "curl -fsS -H 'Connection: close' 'http://svc.test/files/small?[1-400]'");
  }
});

}  // namespace
}  // namespace cordon::bench
