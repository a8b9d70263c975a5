// Messages from the MCP server to its client: results, errors and prompts, for both stateful and stateless
// protocol revisions.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "base/json.h"

namespace cordon::mcp {

// JSON-RPC error codes, plus MCP's unsupported_version.
enum class RpcErrorCode {
  parse = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_params = -32602,
  unsupported_version = -32022,
};

struct Request {
  Json id;
  bool is_stateless = false;  // Revision 2026-07-28, in which a server sends no requests.
  bool can_elicit = false;

  bool has_id(const Json& other) const { return id.type == other.type && id.text == other.text; }
};

struct ChoicePrompt {
  std::string message;
  Strings choices;  // The first choice declines.
};

// Receives the request that now awaits a result, and the user's choice. `choice` is the declining choice if
// the user dismissed the prompt, and nullopt if the prompt could not be shown.
using Continuation = std::function<void(const Request&, const std::optional<std::string>& choice)>;

Json get_server_info();

// Both functions throw if the client has disconnected.
void send_result(const Request& request, Json result);
void send_error(const Json& id, RpcErrorCode code, std::string_view message, const Json& data = {});

class PendingPrompts {
 public:
  // Returns the prompt's id. A stateless request is completed by the prompt, and the response arrives in a
  // new request.
  std::string send_prompt(const Request& request, const ChoicePrompt& prompt, Continuation continuation);

  // Returns false if no pending prompt has `prompt_id`. `retry` is the stateless request that carried
  // `response`.
  bool handle_response(const std::string& prompt_id, const Json& response, const Request* retry = nullptr);

  // Both functions discard the prompt without calling its continuation.
  void cancel_prompt(const std::string& prompt_id);
  void cancel_request_prompt(const Json& request_id);

  // Call when the client can no longer respond. Passes nullopt to the continuation of each stateful prompt.
  void fail_all_prompts();

 private:
  struct PendingPrompt {
    std::string prompt_id;
    Request request;
    Strings choices;
    Continuation continuation;
  };

  std::deque<PendingPrompt> pending_;
};

}  // namespace cordon::mcp
