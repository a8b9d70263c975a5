// Access decisions, denials and notices. The report, the events file and `cordon why` share these types.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "policy/rule_id.h"

namespace cordon {

enum class Access { read, write, connect, create };
constexpr Access get_last_enumerator(Access) {
  return Access::create;
}

std::string_view get_access_name(Access access);

// The setting that `cordon learn` may propose for a denial. There is none if an explicit entry denies the
// access, or if only an administrator can allow it.
struct Suggestion {
  enum class Kind {
    none,
    allow_write,
    allow_read,
    allow_unix_socket,
    allow_domain,
    allow_local_port,
    allow_ssh_key
  };
  Kind kind = Kind::none;
  std::string key_use;  // The entry for `allow_ssh_key`. The other kinds apply to the denial's target.
};
constexpr Suggestion::Kind get_last_enumerator(Suggestion::Kind) {
  return Suggestion::Kind::allow_ssh_key;
}

// The result of an access check, with the rule that determined it. No decision may depend on its display
// text.
struct AccessDecision {
  RuleId rule_id;  // First, so that an initializer list cannot omit it.
  bool allowed = false;
  std::string rule;    // Display text, such as `denyWrite "*.pem"` or "not in allowedDomains".
  std::string origin;  // Display text of the rule's `Origin`.
  std::string remedy;  // For a denial, the narrowest change that would allow the access, in the imperative.
  // Programs attempt this access routinely, so it is reported only if the command fails.
  bool is_routine = false;
  Suggestion suggestion;
};

AccessDecision make_built_in_denial(RuleId id, std::string rule, std::string remedy = "",
                                    bool is_routine = false);

// Returns `denial` with a suggestion of the given `kind`.
AccessDecision add_suggestion(AccessDecision denial, Suggestion::Kind kind);

struct HostAccessDecision : AccessDecision {
  bool can_prompt = false;  // Denied only because the user has not approved the access.
};

// Identifies the session command that caused an event: the PID of that command's subreaper inside the
// sandbox.
using CommandId = int;
inline constexpr CommandId kUnknownCommand = 0;
inline constexpr CommandId kExitedCommand = 1;  // A background process whose subreaper has exited.

using CommandIds = std::vector<CommandId>;

struct Denial {
  Access access;
  std::string target;  // A path, HOST:PORT, a URL, or a description of the object to be created.
  AccessDecision decision;
  CommandId command = kUnknownCommand;
};

// A report line about an operation that succeeded, but behaved differently than outside the sandbox.
struct Notice {
  std::string text;
  CommandId command = kUnknownCommand;

  bool operator==(const Notice&) const = default;
};

}  // namespace cordon
