// Handles MCP tool calls: makes the permission decision, prompts if required, and starts the command.
#pragma once

#include <optional>
#include <string>

#include "agent/mcp/jobs.h"
#include "settings/load.h"

namespace cordon::mcp {

struct ServerOptions {
  BaseDirectories directories;
  CommandLineSettings settings;
  Limits limits;
};

class Tools {
 public:
  Tools(const ServerOptions& options, PendingPrompts& prompts, JobTable& jobs)
      : options_(options), prompts_(prompts), jobs_(jobs), directory_(options.directories.working) {}

  // Returns false for an unknown `tool`. Any other error becomes a tool result, which the model can read.
  bool call_tool(const Request& request, const std::string& tool, const Json& arguments);

 private:
  // The execution mode that the user approved, if prompted.
  enum class Consent { none, confined, unconfined };

  void run_bash(const Request& request, const BashArguments& arguments, Consent consent,
                bool sandbox_can_start = true);
  void request_consent(const Request& request, const BashArguments& arguments, const BashDecision& decision,
                       const Strings& warnings, bool sandbox_can_start);
  const std::string& update_working_directory();
  const Session& get_session(const Settings& settings);

  const ServerOptions& options_;
  PendingPrompts& prompts_;
  JobTable& jobs_;
  std::string directory_;
  std::optional<Session> session_;
};

}  // namespace cordon::mcp
