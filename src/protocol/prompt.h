// A prompt and its answer, as they travel between the proxy, the supervisor and a session's clients.
#pragma once

#include <string>
#include <variant>

#include "net/host_name.h"
#include "policy/net/ssh_key_use.h"

namespace cordon {

// Connections to the host of `target`, on all ports.
struct HostAccess {
  Target target;

  bool operator==(const HostAccess&) const = default;
};

// One HTTP request to `target`. Its approval is never saved.
struct HttpRequestAccess {
  Target target;
  std::string request;  // "METHOD URL", in printable ASCII.

  bool operator==(const HttpRequestAccess&) const = default;
};

using PromptSubject = std::variant<HostAccess, HttpRequestAccess, KeyUse>;

struct AccessPrompt {
  PromptSubject subject;
  std::string settings_file;  // The file in which an "always" answer is saved.

  // Returns a phrase that completes "the command wants".
  std::string describe_request() const;

  // Returns the host name or key use that an "always" answer saves, or nullopt for an HTTP request.
  std::optional<std::string> get_saved_value() const;

  bool operator==(const AccessPrompt&) const = default;
};

enum class PromptAnswer {
  unavailable,  // Denies the pending connections. The next connection prompts again.
  no,
  this_run,
  always,
};
constexpr PromptAnswer get_last_enumerator(PromptAnswer) {
  return PromptAnswer::always;
}

constexpr bool is_approval(PromptAnswer answer) {
  return answer == PromptAnswer::this_run || answer == PromptAnswer::always;
}

}  // namespace cordon
