// The operations that a command may perform with an SSH key that it cannot read.
#pragma once

#include <optional>
#include <string>

#include "policy/events.h"
#include "settings/config/config.h"

namespace cordon {

// The value of SSH_AUTH_SOCK inside the sandbox. The file does not exist: the broker handles `connect` to
// this path.
inline constexpr const char* kSshFilterPath = "/dev/cordon-ssh-agent";

struct KeyUse {
  std::string host;         // The host of a login. Empty for a signature in git's namespace.
  std::string fingerprint;  // In a setting, an empty value matches every key.
  std::string comment;

  // Parses `sign` or `login HOST`, optionally followed by SHA256:FINGERPRINT and a comment.
  static std::optional<KeyUse> parse(std::string_view text);
  std::string to_string() const;

  // Returns display text such as "a login to github.com with your SSH key …".
  std::string describe() const;

  bool includes(const KeyUse& other) const;
  bool operator==(const KeyUse&) const = default;
};

// Throws if an allowSshKeys entry is malformed.
std::vector<KeyUse> parse_allowed_key_uses(const Config& config);

Denial make_key_denial(const KeyUse& use, bool was_prompted);

}  // namespace cordon
