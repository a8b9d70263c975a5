#include "agent/mcp/client.h"

#include <sys/random.h>

#include <algorithm>
#include <array>

#include "agent/json_fields.h"
#include "base/files.h"
#include "base/format.h"

namespace cordon::mcp {
namespace {

// Bounds memory use, because a stateless client may never respond.
constexpr size_t kMaxPendingPrompts = 256;

void write_rpc_message(Json message) {
  message.add_member("jsonrpc", Json::string("2.0"));
  if (!write_all(STDOUT_FILENO, to_json(message) + "\n")) fail_errno("write to the client");
}

// The id authorizes a user's approval, so it must be unguessable.
std::string generate_prompt_id() {
  std::array<uint64_t, 2> bits{};
  check_syscall(getentropy(bits.data(), sizeof bits), "get random bytes");
  return format_text("{:016x}{:016x}", bits[0], bits[1]);
}

// The form has a required field, because some clients accept an empty form without showing it.
Json build_elicitation(const ChoicePrompt& prompt) {
  const Json field = Json::object({{"type", Json::string("string")},
                                   {"title", Json::string("Answer")},
                                   {"enum", Json::strings(prompt.choices)}});
  const Json form = Json::object({{"type", Json::string("object")},
                                  {"properties", Json::object({{"answer", field}})},
                                  {"required", Json::strings({"answer"})}});
  return Json::object(
      {{"method", Json::string("elicitation/create")},
       {"params", Json::object({{"message", Json::string(prompt.message)}, {"requestedSchema", form}})}});
}

std::optional<std::string> parse_choice(const Json& response, const Strings& choices) {
  const std::string& action = get_json_member(response, "action").text;
  if (action == "decline" || action == "cancel") return choices[0];
  const std::string& answer = get_json_member(get_json_member(response, "content"), "answer").text;
  if (action != "accept" || !std::ranges::contains(choices, answer)) return std::nullopt;
  return answer;
}

}  // namespace

Json get_server_info() {
  return Json::object({{"name", Json::string("cordon")}, {"version", Json::string(CORDON_VERSION)}});
}

void send_result(const Request& request, Json result) {
  if (request.is_stateless) {
    if (result.find("resultType") == nullptr) result.add_member("resultType", Json::string("complete"));
    result.add_member("_meta", Json::object({{"io.modelcontextprotocol/serverInfo", get_server_info()}}));
  }
  Json message = Json::object({{"id", request.id}});
  message.add_member("result", std::move(result));
  write_rpc_message(std::move(message));
}

void send_error(const Json& id, RpcErrorCode code, std::string_view message, const Json& data) {
  Json error =
      Json::object({{"code", Json::number(static_cast<long>(code))}, {"message", Json::string(message)}});
  if (is_present(data)) error.add_member("data", data);
  write_rpc_message(Json::object({{"id", id}, {"error", error}}));
}

std::string PendingPrompts::send_prompt(const Request& request, const ChoicePrompt& prompt,
                                        Continuation continuation) {
  std::string prompt_id = generate_prompt_id();
  Json message = build_elicitation(prompt);
  if (request.is_stateless) {
    send_result(request, Json::object({{"resultType", Json::string("input_required")},
                                       {"inputRequests", Json::object({{"question", message}})},
                                       {"requestState", Json::string(prompt_id)}}));
    if (pending_.size() >= kMaxPendingPrompts && pending_.front().request.is_stateless) pending_.pop_front();
  } else {
    message.add_member("id", Json::string(prompt_id));
    write_rpc_message(std::move(message));
  }
  pending_.push_back({prompt_id, request, prompt.choices, std::move(continuation)});
  return prompt_id;
}

bool PendingPrompts::handle_response(const std::string& prompt_id, const Json& response,
                                     const Request* retry) {
  const auto found = std::ranges::find(pending_, prompt_id, &PendingPrompt::prompt_id);
  if (found == pending_.end() || found->request.is_stateless != (retry != nullptr)) return false;
  const PendingPrompt prompt = std::move(*found);
  pending_.erase(found);
  prompt.continuation(retry != nullptr ? *retry : prompt.request, parse_choice(response, prompt.choices));
  return true;
}

void PendingPrompts::cancel_prompt(const std::string& prompt_id) {
  const auto found = std::ranges::find(pending_, prompt_id, &PendingPrompt::prompt_id);
  if (found == pending_.end()) return;
  if (!found->request.is_stateless) {
    write_rpc_message(Json::object({{"method", Json::string("notifications/cancelled")},
                                    {"params", Json::object({{"requestId", Json::string(prompt_id)}})}}));
  }
  pending_.erase(found);
}

void PendingPrompts::cancel_request_prompt(const Json& request_id) {
  const auto found = std::ranges::find_if(
      pending_, [&](const PendingPrompt& pending) { return pending.request.has_id(request_id); });
  if (found != pending_.end()) cancel_prompt(std::string(found->prompt_id));
}

void PendingPrompts::fail_all_prompts() {
  for (const PendingPrompt& prompt : std::exchange(pending_, {})) {
    if (!prompt.request.is_stateless) prompt.continuation(prompt.request, std::nullopt);
  }
}

}  // namespace cordon::mcp
