// Helpers that write each settings source in the test environment and query cordon's effective settings.
#pragma once

#include <string>
#include <string_view>

#include "support/process.h"

namespace cordon::test {

inline const std::string kManagedFile = "/etc/claude-code/managed-settings.json";
inline const std::string kLocalFile = ".claude/settings.local.json";
inline const std::string kProjectFile = ".claude/settings.json";
inline const std::string kUserFile = "~/.claude/settings.json";

inline const std::string kDenyRead = "sandbox.filesystem.denyRead";
inline const std::string kDenyWrite = "sandbox.filesystem.denyWrite";
inline const std::string kAllowWrite = "sandbox.filesystem.allowWrite";
inline const std::string kAllowRead = "sandbox.filesystem.allowRead";
inline const std::string kAllowedDomains = "sandbox.network.allowedDomains";

inline const std::string kDisableSandboxFlag = "--dangerously-disable-sandbox";

// Returns a settings document that sets `dotted_key` to the value `json`.
std::string make_settings_json(std::string_view dotted_key, std::string_view json);

// Returns the effective values of `dotted_key`, from `cordon config --json` with `flags`. Throws if the
// command fails.
Strings get_effective_values(std::string_view dotted_key, const Strings& flags = {},
                             const Options& options = {});

// Returns the decision of `cordon check -c` for `line`: "allow confined", "ask unconfined", "deny" and so on.
std::string get_check_decision(const std::string& line, const Strings& flags = {},
                               const Options& options = {});

}  // namespace cordon::test
