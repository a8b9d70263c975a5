#include "sandbox/macos/seatbelt/violations.h"

#include "base/error.h"
#include "base/json.h"
#include "base/paths.h"

namespace cordon::seatbelt {
namespace {

AccessDecision get_file_decision(AccessDecision policy_decision) {
  if (!policy_decision.allowed) return policy_decision;
  return make_built_in_denial(RuleId::macos_unchecked_write,
                              "macOS cannot check this change, so it is denied",
                              "make it outside the sandbox");
}

std::optional<Denial> make_seatbelt_denial(std::string_view operation, const std::string& target,
                                           const Policy& policy, FilesystemView& filesystem) {
  const bool is_path = target.starts_with('/');
  if (is_path && operation.starts_with("file-read")) {
    AccessDecision decision = policy.files.check_read(target);
    if (decision.allowed)
      decision = make_built_in_denial(RuleId::macos_hidden_path, "hidden on macOS",
                                      "read it outside the sandbox", true);
    return Denial{Access::read, target, std::move(decision)};
  }
  if (is_path && (operation.starts_with("file-write") || operation == "file-link")) {
    const FileChange change = operation == "file-write-unlink" ? FileChange::remove : FileChange::write;
    return Denial{Access::write, target,
                  get_file_decision(policy.files.check_write(target, change, filesystem))};
  }
  if (!operation.starts_with("network-")) return std::nullopt;
  if (is_path) return Denial{Access::connect, target, policy.unix_sockets.check_connect(target)};
  if (operation == "network-outbound") {
    return Denial{Access::connect, target,
                  make_built_in_denial(
                      RuleId::macos_direct_connection, "on macOS only the proxy can be reached",
                      "have the program use $HTTPS_PROXY, or list a local port in allowLocalPorts", true)};
  }
  return Denial{Access::connect, target,
                make_built_in_denial(RuleId::macos_listen, "on macOS a server would listen on the host",
                                     "pass --publish with its port", true)};
}

}  // namespace

// The message has the form "Sandbox: touch(123) deny(1) file-write-create /a/b", with `sandbox_tag` as its
// last line.
std::optional<Denial> parse_logged_denial(std::string_view line, std::string_view sandbox_tag,
                                          const Policy& policy, FilesystemView& filesystem) {
  Json event;
  try {
    event = parse_json(line, "the log");
  } catch (const Error&) {
    return std::nullopt;
  }
  const Json* message = event.find("eventMessage");
  if (message == nullptr || !message->text.ends_with("\n" + std::string(sandbox_tag))) return std::nullopt;
  std::string_view text =
      std::string_view(message->text).substr(0, message->text.size() - sandbox_tag.size() - 1);
  constexpr std::string_view kDenyMarker = ") deny(1) ";
  const size_t marker_offset = text.find(kDenyMarker);
  if (marker_offset == std::string_view::npos) return std::nullopt;
  text.remove_prefix(marker_offset + kDenyMarker.size());
  const size_t space_offset = text.find(' ');
  if (space_offset == std::string_view::npos) return std::nullopt;
  const std::string target(text.substr(space_offset + 1));
  std::optional<Denial> denial =
      make_seatbelt_denial(text.substr(0, space_offset),
                           target.starts_with('/') ? normalize_path(target) : target, policy, filesystem);
  return denial && !denial->decision.allowed ? denial : std::nullopt;
}

}  // namespace cordon::seatbelt
