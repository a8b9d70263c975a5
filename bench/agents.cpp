// Measures the per-command cost in a warm session, through the MCP server and through the library.
#include <cordon/cordon.h>

#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "bench.h"
#include "support/mcp_client.h"

namespace cordon::bench {
namespace {

void compare_with_bubblewrap(const std::string& label, const Sampler& sampler, std::optional<double> target) {
  const auto times = measure_medians(500, {sampler, make_program_timer(kBubblewrap)});
  add_ratio(label, times[0], "bubblewrap", times[1], target);
}

const Benchmark kMcpBenchmark("mcp", [] {
  test::run_setup("git init -q");
  compare_with_bubblewrap("`/bin/true` through MCP", make_mcp_timer("/bin/true"), 0.25);
  compare_with_bubblewrap("The same in a line that needs bash", make_mcp_timer("/bin/true;"), {});
});

const Benchmark kLibraryBenchmark("library", [] {
  test::run_setup("git init -q");
  compare_with_bubblewrap("`/bin/true` through the library", make_library_timer(), 0.25);
});

}  // namespace

Sampler make_mcp_timer(const std::string& line) {
  return make_call_timer([client = std::make_shared<test::McpClient>(), line] {
    if (const test::ToolResult result = client->call_bash(line); result.is_error) fail("{}", result.text);
  });
}

Sampler make_library_timer() {
  char* error = nullptr;
  const std::shared_ptr<cordon_policy> policy(cordon_policy_load(".", nullptr, &error), cordon_policy_free);
  if (!policy) fail("{}", error);
  const std::shared_ptr<cordon_session> session(cordon_session_open(policy.get(), nullptr, &error),
                                                cordon_session_close);
  if (!session) fail("{}", error);
  return make_call_timer([policy, session] {
    const std::array<const char*, 2> arguments{"/bin/true", nullptr};
    const std::array streams{-1, -1, -1};
    const cordon_request request{.arguments = arguments.data(), .streams = streams.data()};
    char* command_error = nullptr;
    cordon_command* command = cordon_start(session.get(), &request, &command_error);
    if (command == nullptr || cordon_wait(command, &command_error) != 0)
      fail("{}", command_error != nullptr ? command_error : "/bin/true failed");
    cordon_command_free(command);
  });
}

}  // namespace cordon::bench
