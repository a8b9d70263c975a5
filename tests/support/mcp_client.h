// A minimal JSON-RPC client for `cordon mcp`.
#pragma once

#include <sys/types.h>

#include <iosfwd>
#include <string>

#include "base/fd.h"
#include "base/json.h"

namespace cordon::test {

// Returns the value at `path` (such as "error/code") in `root`, or a null value if there is none.
Json get_json_at(const Json& root, std::string_view path);

struct ToolResult {
  explicit ToolResult(const Json& response);

  bool is_error;
  std::string text;  // The concatenated text of all content blocks.
};
std::ostream& operator<<(std::ostream& stream, const ToolResult& result);

// The destructor kills the server. Every blocking call throws after a timeout.
class McpClient {
 public:
  explicit McpClient(const Strings& argv = {"cordon", "mcp"}, const std::string& capabilities = "{}");
  ~McpClient();

  pid_t pid() const { return pid_; }
  void send(const std::string& line);
  Json receive();

  // Sends a tools/call request with the JSON `arguments`, and returns the request ID.
  long start_call(const std::string& tool, const std::string& arguments);
  ToolResult call_tool(const std::string& tool, const std::string& arguments);

  // `extra_arguments` holds additional JSON members of the tool's arguments, such as "\"timeout\": 5".
  long start_bash(const std::string& line, const std::string& extra_arguments = "");
  ToolResult call_bash(const std::string& line, const std::string& extra_arguments = "");

  // Receives an elicitation request, replies with `choice`, and returns the prompt's message.
  std::string answer_prompt(const std::string& choice);

 private:
  pid_t pid_ = 0;
  Fd socket_;
  std::string received_;
  long last_id_ = 0;
};

}  // namespace cordon::test
