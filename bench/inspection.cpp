// Measures inspected HTTPS against srt's TLS inspection.
#include "base/error.h"
#include "bench.h"
#include "support/echo_server.h"
#include "support/peers.h"
#include "support/web_server.h"

namespace cordon::bench {
namespace {

using test::run_setup;

const std::string kExtraCaVariable = "NODE_EXTRA_CA_CERTS=" + test::WebServer::kCertificate;
const std::string kLargeFileUrl = "https://svc.test/files/big";
// Includes a request rule, so that the proxy also checks each request.
const Strings kInspectionFlags =
    test::make_inspection_flags(R"("allowedDomains": ["svc.test"], "denyWrite": ["svc.test/admin"])");

// Returns a sampler of the transfer time that curl itself reports. That excludes srt's slow startup, which is
// measured separately.
Sampler make_transfer_timer(Strings launcher, const std::string& arguments) {
  launcher.insert(
      launcher.end(),
      {"bash", "-c", "curl -fsS --http1.1 -w '%{stderr}%{time_total}\\n' " + arguments + " > /dev/null"});
  return [launcher] {
    const test::Result result =
        test::run_program(launcher, {.env = {kExtraCaVariable}, .timeout = std::chrono::minutes(5)});
    if (result.status != 0) fail("{} failed: {}", launcher[0], result.err);
    double seconds = 0;
    for (const std::string_view line : split(result.err, '\n')) seconds += std::stod(std::string(line));
    return seconds;
  };
}

void compare_inspected_transfer(const std::string& label, int round_count, const std::string& arguments,
                                double target_speedup) {
  const Strings srt = test::make_srt_launcher(true, {});
  test::write_text("~/.srt-settings.json",
                   R"({"network": {"allowedDomains": ["svc.test"], "deniedDomains": [], "tlsTerminate": {}},
      "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}})");
  const auto times =
      measure_medians(round_count, {make_transfer_timer(wrap_in_cordon({}, kInspectionFlags), arguments),
                                    make_transfer_timer(srt, arguments), make_transfer_timer({}, arguments)});
  add_ratio("Inspected HTTPS: " + label, times[0], "srt", times[1], 1 / target_speedup);
  add_ratio("The same", times[0], "direct", times[2]);
}

double measure_peak_megabytes(const std::string& script) {
  test::Process client(
      test::make_sandboxed_argv(script + " > /dev/null && echo done; read", kInspectionFlags),
      {.timeout = std::chrono::minutes(5)});
  if (!client.wait_for_output("done\n")) fail("the transfer failed: {}", client.get_partial_result().err);
  return std::stod(run_setup("awk '/VmHWM/ {print $2}' /proc/$(pgrep -nx cordon-inspect)/status")) * 1024 /
         1e6;
}

const Benchmark kInspectedBenchmark("inspected", [] {
  const test::WebServer server;
  run_setup("mkdir files; echo small > files/small; truncate -s 512M files/big",
            {.cwd = test::WebServer::kDirectory});
  compare_inspected_transfer("200 new connections in a row", 7,
                             "-H 'Connection: close' 'https://svc.test/files/small?[1-200]'", 3);
  compare_inspected_transfer("a 512 MB download", 5, kLargeFileUrl, 2);
});

const Benchmark kInspectedMemoryBenchmark("inspected-memory", [] {
  const auto add_memory_row = [](const std::string& body, const std::string& script) {
    add_measurement("The inspecting proxy's peak memory for " + body, measure_peak_megabytes(script), "MB",
                    32);
  };
  const test::WebServer server;
  run_setup("mkdir files; truncate -s 2M files/small; truncate -s 2G files/big",
            {.cwd = test::WebServer::kDirectory});
  add_memory_row("a 2 MB download", "curl -fsS https://svc.test/files/small");
  add_memory_row("a 2 GB download", "curl -fsS " + kLargeFileUrl);
});

const Benchmark kInspectedUploadBenchmark("inspected-upload", [] {
  const test::EchoServer server;
  add_measurement("The inspecting proxy's peak memory for a 2 GB chunked upload",
                  measure_peak_megabytes("head -c 2G /dev/zero | curl -fsS -T - https://svc.test/sum"), "MB",
                  32);
});

const Benchmark kStartInspectedBenchmark("start-inspected", [] {
  const auto times =
      measure_medians(100, {make_program_timer(wrap_in_cordon({"/bin/true"}, kInspectionFlags)),
                            make_program_timer(wrap_in_cordon({"/bin/true"}))});
  add_ratio("Start with TLS inspection", times[0], "without", times[1]);
});

}  // namespace
}  // namespace cordon::bench
