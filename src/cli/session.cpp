#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "cli/subcommands.h"
#include "session/client.h"
#include "session/server/server.h"

namespace cordon {
namespace {

void print_sessions(bool as_json) {
  std::vector<Json> rows;
  for (const session::SessionInfo& info : list_sessions()) {
    Json grants = Json::array();
    for (const auto& [key_name, value] : info.grants)
      grants.items.push_back(Json::object({{"key", Json::string(key_name)}, {"value", Json::string(value)}}));
    rows.push_back(Json::object({{"name", Json::string(info.name)},
                                 {"folder", Json::string(info.working_directory)},
                                 {"pid", Json::number(info.pid)},
                                 {"commands", Json::number(info.running_commands)},
                                 {"idleSeconds", Json::number(info.idle_seconds)},
                                 {"grants", std::move(grants)}}));
    if (as_json) continue;
    const std::string state = info.running_commands > 0 ? format_text("{} running", info.running_commands)
                                                        : format_text("idle {} s", info.idle_seconds);
    print_line(format_text("{:20} {:12} pid {:<8} {}", info.name.empty() ? "(no name)" : info.name, state,
                           info.pid, info.working_directory));
    for (const auto& [key_name, value] : info.grants) print_line(format_text("  {} \"{}\"", key_name, value));
  }
  if (as_json) print_text(to_json(Json::array(std::move(rows)), 2) + "\n");
}

}  // namespace

int execute_session(const CommandLine& command_line) {
  const std::string& action = command_line.target;
  const std::string& name = command_line.session;
  if (action == "serve") {
    serve_session();
  } else if (action == "list") {
    print_sessions(command_line.json);
  } else if (name.empty() != command_line.all) {
    fail("expected either the name of the session to stop, or --all");
  } else if (stop_sessions(name) == 0 && !command_line.all) {
    fail("no session is called \"{}\"; `cordon session list` shows them", name);
  }
  return 0;
}

}  // namespace cordon
