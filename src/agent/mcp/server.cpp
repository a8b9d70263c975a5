#include "agent/mcp/server.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "agent/json_fields.h"
#include "agent/mcp/request_id_scanner.h"
#include "base/format.h"
#include "base/line_splitter.h"
#include "base/poller.h"
#include "base/wakeup.h"

namespace cordon::mcp {
namespace {

constexpr size_t kMaxMessageSize = 4 << 20;
constexpr std::string_view kStatelessVersion = "2026-07-28";
constexpr std::string_view kHandshakeVersions = "2025-11-25 2025-06-18 2025-03-26 2024-11-05";

// Uses handlers, because commands would inherit an ignored or blocked signal.
const Wakeup& install_signal_handlers() {
  static const Wakeup& events = *new Wakeup;  // Never freed, because a signal may arrive during exit.
  for (const int signal_number : {SIGTERM, SIGINT, SIGHUP}) signal(signal_number, [](int) { events.set(); });
  signal(SIGPIPE, [](int) {});
  signal(SIGCHLD, SIG_DFL);
  return events;
}

// An elicitation capability that lists no mode implies form mode.
bool has_form_elicitation(const Json& client_capabilities) {
  const Json& modes = get_json_member(client_capabilities, "elicitation");
  return is_present(modes) &&
         (is_present(get_json_member(modes, "form")) || !is_present(get_json_member(modes, "url")));
}

Json get_server_capabilities() {
  return Json::object({{"tools", Json::object()}});
}

Json list_stateless_versions() {
  return Json::strings({std::string(kStatelessVersion)});
}

Json add_cache_hints(const Request& request, Json result) {
  if (!request.is_stateless) return result;
  result.add_member("ttlMs", Json::number(0));
  result.add_member("cacheScope", Json::string("private"));
  return result;
}

class Server {
 public:
  explicit Server(const ServerOptions& options) : tools_(options, prompts_, jobs_) {}

  void run() {
    const Wakeup& signals = install_signal_handlers();
    // After EOF on stdin, pending requests still get their results, unless stdout is closed too.
    while (has_input_ || jobs_.has_waiting_request()) {
      Poller poller;
      bool should_exit = false;
      bool is_input_ready = false;
      poller.watch_readable(signals.fd(), [&] { should_exit = true; });
      poller.watch(STDOUT_FILENO, POLLHUP, [&](short /*revents*/) { should_exit = true; });
      if (has_input_) poller.watch_readable(STDIN_FILENO, [&] { is_input_ready = true; });
      jobs_.watch(poller);
      const auto timeout_ms =
          std::chrono::ceil<Milliseconds>(jobs_.get_next_deadline() - Clock::now()).count();
      poller.wait_and_dispatch(static_cast<int>(std::clamp<long>(timeout_ms, 0, INT32_MAX)));
      if (should_exit) return;
      jobs_.update_jobs();
      if (is_input_ready) read_input();
      jobs_.flush_replies();
      if (has_input_) continue;
      prompts_.fail_all_prompts();
      jobs_.flush_replies();
    }
  }

 private:
  void read_input() {
    std::array<char, 64 << 10> buffer;
    const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) return;
    has_input_ = size > 0;
    // Processes one line at a time, so that the scanner sees all of an oversized line and none of the next.
    for (std::string_view bytes = has_input_ ? std::string_view(buffer.data(), size) : "\n";
         !bytes.empty();) {
      const std::string_view chunk = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
      bytes.remove_prefix(chunk.size());
      id_scanner_.scan(chunk);
      split_lines(chunk, partial_line_, kMaxMessageSize,
                  [&](const std::string& line) { handle_line(line, std::exchange(id_scanner_, {})); });
    }
  }

  void handle_line(const std::string& line, const RequestIdScanner& id_scanner) {
    if (line.size() > kMaxMessageSize)
      return send_error(id_scanner.get_id(), RpcErrorCode::invalid_request,
                        "the message is over the limit of 4 MiB");
    if (trim(line).empty()) return;
    Json message;
    try {
      message = parse_json(line, "message");
    } catch (const Error& error) {
      return send_error(id_scanner.get_id(), RpcErrorCode::parse, error.what());
    }
    handle_message(message);
  }

  void handle_message(const Json& message) {
    const Json& id = get_json_member(message, "id");
    const Json& method = get_json_member(message, "method");
    const Json& params = get_json_member(message, "params");
    const bool has_id = id.type == Json::Type::string || id.type == Json::Type::number;
    if (!is_present(method) &&
        (is_present(get_json_member(message, "result")) || is_present(get_json_member(message, "error")))) {
      prompts_.handle_response(id.text, get_json_member(message, "result"));
    } else if (method.type != Json::Type::string || get_json_member(message, "jsonrpc").text != "2.0" ||
               has_id != (message.find("id") != nullptr)) {
      send_error(has_id ? id : Json(), RpcErrorCode::invalid_request,
                 "expected one JSON-RPC 2.0 request per line");
    } else if (has_id) {
      handle_request({id, false, handshake_can_elicit_}, method.text, params);
    } else if (const Json& cancelled = get_json_member(params, "requestId");
               method.text == "notifications/cancelled" && is_present(cancelled)) {
      prompts_.cancel_request_prompt(cancelled);
      jobs_.cancel_request(cancelled);
    }
  }

  void handle_request(Request request, const std::string& method, const Json& params) {
    if (method == "initialize") return handle_initialize(request, params);
    const Json& meta = get_json_member(params, "_meta");
    if (const Json& version = get_json_member(meta, "io.modelcontextprotocol/protocolVersion");
        is_present(version)) {
      if (version.text != kStatelessVersion) {
        return send_error(request.id, RpcErrorCode::unsupported_version, "unsupported protocol version",
                          Json::object({{"supported", list_stateless_versions()}, {"requested", version}}));
      }
      request.is_stateless = true;
      request.can_elicit =
          has_form_elicitation(get_json_member(meta, "io.modelcontextprotocol/clientCapabilities"));
    }
    if (method == "tools/call") return call_tool(request, params);
    if (method == "tools/list")
      return send_result(request, add_cache_hints(request, Json::object({{"tools", get_tool_list()}})));
    if (method == "ping") return send_result(request, Json::object());
    if (method == "server/discover" && request.is_stateless) {
      return send_result(
          request, add_cache_hints(request, Json::object({{"supportedVersions", list_stateless_versions()},
                                                          {"capabilities", get_server_capabilities()}})));
    }
    send_error(request.id, RpcErrorCode::unknown_method, "unknown method " + method);
  }

  void handle_initialize(const Request& request, const Json& params) {
    handshake_can_elicit_ = has_form_elicitation(get_json_member(params, "capabilities"));
    const auto versions = split(kHandshakeVersions, ' ');
    const auto requested = std::ranges::find(versions, get_json_member(params, "protocolVersion").text);
    send_result(request, Json::object({{"protocolVersion",
                                        Json::string(requested == versions.end() ? versions[0] : *requested)},
                                       {"capabilities", get_server_capabilities()},
                                       {"serverInfo", get_server_info()}}));
  }

  // A retry resumes the call that the user was prompted about; the retry's own arguments are ignored.
  void call_tool(const Request& request, const Json& params) {
    const Json& prompt_id = get_json_member(params, "requestState");
    const std::string& tool = get_json_member(params, "name").text;
    if (request.is_stateless && is_present(prompt_id)) {
      if (prompts_.handle_response(prompt_id.text,
                                   get_json_member(get_json_member(params, "inputResponses"), "question"),
                                   &request))
        return;
      send_error(request.id, RpcErrorCode::invalid_params, "requestState matches no pending prompt");
    } else if (!tools_.call_tool(request, tool, get_json_member(params, "arguments"))) {
      send_error(request.id, RpcErrorCode::invalid_params, format_text("unknown tool \"{}\"", tool));
    }
  }

  PendingPrompts prompts_;
  JobTable jobs_{prompts_};
  Tools tools_;
  std::string partial_line_;
  RequestIdScanner id_scanner_;
  bool has_input_ = true;
  bool handshake_can_elicit_ = false;
};

}  // namespace

void run_server(const ServerOptions& options) {
  Server(options).run();
}

}  // namespace cordon::mcp
