// Runs the real Claude Code and Codex against tests/agents/mock_model.mjs.
#pragma once

#include "base/format.h"
#include "base/json.h"
#include "support/testing.h"

namespace cordon::test {

inline constexpr int kModelPort = 8080;
inline const std::string kModelUrl = format_text("http://127.0.0.1:{}", kModelPort);

// Runs `agent_command` against a mock model that issues `calls`, and returns the tool result that the agent
// sent for each call.
inline Strings run_agent(const std::string& agent_command, const std::vector<Json>& calls) {
  write_text("/var/tmp/calls", to_json(Json::array(calls)));
  const Process model({"node", "/opt/agents/mock_model.mjs", std::to_string(kModelPort), "/var/tmp/calls",
                       "/var/tmp/results"});
  EXPECT_TRUE(wait_for_port(Machine::host, kModelPort));
  EXPECT_THAT(run_native(agent_command + " </dev/null", {.timeout = 4 * kDefaultTimeout}), Succeeds());
  Strings results;
  for (const Json& result : parse_json(read_text("/var/tmp/results"), "the results").items)
    results.push_back(result.text);
  return results;
}

inline Json make_tool_call(const std::string& tool, const std::string& line, bool disables_sandbox = false) {
  Json input = Json::object({{"command", Json::string(line)}});
  if (disables_sandbox) input.add_member("dangerouslyDisableSandbox", Json::boolean(true));
  return Json::object({{"name", Json::string(tool)}, {"input", input}});
}

inline Strings run_claude(const std::vector<Json>& calls, const std::string& flags = "") {
  return run_agent("ANTHROPIC_BASE_URL=" + kModelUrl +
                       " ANTHROPIC_API_KEY=dummy CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 "
                       "/opt/agents/node_modules/@anthropic-ai/claude-code-linux-*64/claude -p go " +
                       flags,
                   calls);
}

inline Json make_bash_call(const std::string& line, bool disables_sandbox = false) {
  return make_tool_call("Bash", line, disables_sandbox);
}

inline const std::string kSkipPermissionsFlag = "--dangerously-skip-permissions";

}  // namespace cordon::test
