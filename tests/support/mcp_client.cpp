#include "support/mcp_client.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <ostream>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "support/hosts.h"
#include "support/process.h"

namespace cordon::test {

Json get_json_at(const Json& root, std::string_view path) {
  const Json* node = &root;
  for (const std::string_view name : split(path, '/')) node = node != nullptr ? node->find(name) : nullptr;
  return node != nullptr ? *node : Json();
}

ToolResult::ToolResult(const Json& response)
    : is_error(get_json_at(response, "result/isError").text == "true") {
  const Json content = get_json_at(response, "result/content");
  if (content.items.empty()) fail("expected a tool result, received: {}", to_json(response));
  for (const Json& block : content.items) text += get_json_at(block, "text").text;
}

std::ostream& operator<<(std::ostream& stream, const ToolResult& result) {
  return stream << (result.is_error ? "error: " : "success: ") << result.text;
}

McpClient::McpClient(const Strings& argv, const std::string& capabilities) {
  std::array<int, 2> socket_fds{};
  check_syscall(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, socket_fds.data()),
                "create a socket pair");
  socket_ = Fd(socket_fds[0]);
  Fd server_socket(socket_fds[1]);
  const timeval timeout{kDefaultTimeout.count(), 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket_.get(), SOL_SOCKET, option, &timeout, sizeof timeout);

  posix_spawn_file_actions_t file_actions;
  posix_spawn_file_actions_init(&file_actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&file_actions, server_socket.get(), stream);
  const Strings wrapped_argv = wrap_for_current_host(argv);
  errno = posix_spawnp(&pid_, wrapped_argv[0].c_str(), &file_actions, nullptr,
                       to_c_strings(wrapped_argv).data(), environ);
  if (errno != 0) fail_errno("start", argv[0]);
  posix_spawn_file_actions_destroy(&file_actions);
  server_socket.reset();

  send(
      R"({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": )" +
      capabilities + "}}");
  receive();
  send(R"({"jsonrpc": "2.0", "method": "notifications/initialized"})");
}

McpClient::~McpClient() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void McpClient::send(const std::string& line) {
  if (!write_all(socket_.get(), line + "\n")) fail_errno("write to the server");
}

Json McpClient::receive() {
  while (!received_.contains('\n')) {
    std::array<char, 64 << 10> buffer;
    const ssize_t size =
        check_syscall(recv(socket_.get(), buffer.data(), buffer.size(), 0), "receive from the MCP server");
    if (size == 0) fail("the MCP server closed the connection");
    received_.append(buffer.data(), size);
  }
  const std::string line = received_.substr(0, received_.find('\n') + 1);
  received_.erase(0, line.size());
  return parse_json(line, "the server's message");
}

long McpClient::start_call(const std::string& tool, const std::string& arguments) {
  send(format_text(
      R"({{"jsonrpc": "2.0", "id": {}, "method": "tools/call", "params": {{"name": "{}", "arguments": {}}}}})",
      ++last_id_, tool, arguments));
  return last_id_;
}

ToolResult McpClient::call_tool(const std::string& tool, const std::string& arguments) {
  const long id = start_call(tool, arguments);
  const Json response = receive();
  if (get_json_at(response, "id").text != std::to_string(id))
    fail("expected the response to request {}, received: {}", id, to_json(response));
  return ToolResult(response);
}

namespace {

std::string format_bash_input(const std::string& line, const std::string& extra_arguments) {
  return R"({"command": )" + to_json(Json::string(line)) +
         (extra_arguments.empty() ? "" : ", " + extra_arguments) + "}";
}

}  // namespace

long McpClient::start_bash(const std::string& line, const std::string& extra_arguments) {
  return start_call("bash", format_bash_input(line, extra_arguments));
}

ToolResult McpClient::call_bash(const std::string& line, const std::string& extra_arguments) {
  return call_tool("bash", format_bash_input(line, extra_arguments));
}

std::string McpClient::answer_prompt(const std::string& choice) {
  const Json prompt = receive();
  if (get_json_at(prompt, "method").text != "elicitation/create")
    fail("expected an elicitation/create request, received: {}", to_json(prompt));
  send(format_text(
      R"({{"jsonrpc": "2.0", "id": {}, "result": {{"action": "accept", "content": {{"answer": "{}"}}}}}})",
      to_json(get_json_at(prompt, "id")), choice));
  return get_json_at(prompt, "params/message").text;
}

}  // namespace cordon::test
