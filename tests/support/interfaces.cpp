#include "support/interfaces.h"

#include "base/json.h"
#include "support/disk.h"
#include "support/mcp_client.h"
#include "support/test_environment.h"

namespace cordon::test {
namespace {

Result run_through_mcp(const std::string& line) {
  constexpr std::string_view kStatusPrefix = "cordon: exit status ";
  const ToolResult result = McpClient().call_bash(line);
  const size_t position = result.text.find(kStatusPrefix);
  const int status =
      position == std::string::npos ? 0 : std::stoi(result.text.substr(position + kStatusPrefix.size()));
  return {status, result.text, ""};
}

Result run_through_hook(const std::string& line) {
  const Json event = Json::object({{"hook_event_name", Json::string("PreToolUse")},
                                   {"session_id", Json::string("one")},
                                   {"cwd", Json::string(kProject)},
                                   {"tool_name", Json::string("Bash")},
                                   {"tool_input", Json::object({{"command", Json::string(line)}})}});
  const std::string hook_output =
      run_setup("cordon hook", {.env = {"CLAUDE_PROJECT_DIR=" + kProject}, .input = to_json(event)});
  return run_native(
      get_json_at(parse_json(hook_output, "the hook's output"), "hookSpecificOutput/updatedInput/command")
          .text);
}

Result run_through_library(const std::string& line) {
  if (!path_exists("~/confine")) {
    run_setup(
        "cc /opt/cordon/share/doc/cordon/examples/confine.c -o ~/confine "
        "$(PKG_CONFIG_PATH=/opt/cordon/lib/pkgconfig pkg-config --cflags --libs cordon)");
  }
  return run_program({to_absolute_path("~/confine"), "bash", "-c", line},
                     {.env = {"LD_LIBRARY_PATH=" + kInstall + "/lib"}});
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, Interface interface) {
  constexpr std::array kNames{"Run", "Bash", "Session", "Mcp", "Hook", "Library", "Srt"};
  return stream << kNames.at(static_cast<size_t>(interface));
}

Result run_through(Interface interface, const std::string& line) {
  switch (interface) {
    case Interface::run:
      return run_sandboxed(line);
    case Interface::bash:
      return run_cordon({"bash", "-c", line});
    case Interface::session:
      return run_sandboxed(line, {"--session", "one"});
    case Interface::mcp:
      return run_through_mcp(line);
    case Interface::hook:
      return run_through_hook(line);
    case Interface::library:
      return run_through_library(line);
    case Interface::srt:
      write_text("~/.srt-settings.json", R"({"filesystem": {"allowWrite": ["."]}})");
      return run_cordon({"srt", "-c", line});
  }
  return {};
}

}  // namespace cordon::test
