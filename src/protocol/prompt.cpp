#include "protocol/prompt.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<AccessPrompt>;

std::string AccessPrompt::describe_request() const {
  return dispatch_message(
      subject, [](const HostAccess& access) { return "to connect to " + access.target.to_string(); },
      [](const HttpRequestAccess& access) { return "to send " + access.request; },
      [](const KeyUse& use) { return use.describe(); });
}

std::optional<std::string> AccessPrompt::get_saved_value() const {
  using Value = std::optional<std::string>;
  return dispatch_message(
      subject, [](const HostAccess& access) -> Value { return access.target.host.name; },
      [](const HttpRequestAccess&) -> Value { return std::nullopt; },
      [](const KeyUse& use) -> Value { return use.to_string(); });
}

}  // namespace cordon
