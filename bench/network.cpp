// Measures the proxy against a direct connection to nginx.
#include "base/error.h"
#include "base/format.h"
#include "bench.h"
#include "support/web_server.h"

namespace cordon::bench {
namespace {

using test::run_setup;

const Strings kAllowService = {"--allow-domain", test::kService};

// Each sample times the whole command, so it includes the startup of cordon and of the proxy.
void compare_transfer(const std::string& label, int round_count, const Strings& arguments, double target) {
  const auto build_curl_argv = [&](const Strings& proxy_options) {
    Strings argv = {"curl", "-fsS"};
    argv.insert(argv.end(), proxy_options.begin(), proxy_options.end());
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    return argv;
  };
  const auto times = measure_medians(
      round_count, {make_program_timer(build_curl_argv({})),
                    make_program_timer(wrap_in_cordon(build_curl_argv({}), kAllowService)),
                    make_program_timer(wrap_in_cordon(build_curl_argv({"--noproxy", "*"}), kAllowService))});
  add_ratio(label + ", through proxy variables", times[1], "direct", times[0], target);
  add_ratio(label + ", transparently", times[2], "direct", times[0], target);
}

const Benchmark kDownloadBenchmark("download", [] {
  const test::WebServer server;
  run_setup("mkdir files; head -c 512M /dev/zero > files/big; sync", {.cwd = test::WebServer::kDirectory});
  compare_transfer("A 512 MB download", 11, {"http://svc.test/files/big"}, 1.6);
  compare_transfer("The same over TLS", 5, {"--http1.1", "https://svc.test/files/big"}, 1.6);
});

const Benchmark kConnectionsBenchmark("connections", [] {
  const test::WebServer server;
  test::write_text(test::WebServer::kDirectory + "/files/small", "small");
  compare_transfer("400 new connections in a row", 21,
                   {"-H", "Connection: close", "http://svc.test/files/small?[1-400]"}, 2.5);
});

void measure_open_tunnels(const std::string& transport, const std::string& arguments) {
  test::Process client(test::make_sandboxed_argv("tcp hold " + arguments, kAllowService));
  if (!client.wait_for_output("open\n"))
    fail("the tunnels did not open: {}", client.get_partial_result().err);
  const std::string status_file = format_text("/proc/{}/status", test::find_proxy_pid());
  client.send("\n");
  if (!client.wait_for_output("done\n"))
    fail("the tunnels did not respond: {}", client.get_partial_result().err);
  const std::string status = test::read_text(status_file);
  const double kilobytes = std::stod(status.substr(status.find("VmHWM:") + 6));
  const int response_count = std::stoi(client.finish().out.substr(5));
  add_measurement("5,000 open tunnels, " + transport + ": lost", 5000 - response_count, "tunnels", 0);
  add_measurement("The proxy's peak memory with them", kilobytes * 1024 / 1e6, "MB", 64);
}

const Benchmark kTunnelsBenchmark("tunnels", [] {
  const test::WebServer server;
  const std::string script_suffix = " < <(head -1); echo done; cat";
  measure_open_tunnels("through proxy variables", "127.0.0.1:61080 5000 svc.test:80" + script_suffix);
  measure_open_tunnels("transparently",
                       "$(getent ahostsv4 svc.test | head -1 | cut -d' ' -f1):80 5000" + script_suffix);
});

}  // namespace
}  // namespace cordon::bench
