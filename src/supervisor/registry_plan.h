// Decides which parts of the user's configuration may give the proxy a token for a private registry.
#pragma once

#include <vector>

#include "net/host_name.h"
#include "policy/policy.h"
#include "protocol/tls_proxy.h"

namespace cordon {

struct RegistryPlan {
  RegistrySources sources;
  std::vector<Target> targets;                   // The hosts that have a token, whether approved or not.
  InterceptionArtifacts::StringPairs variables;  // Placeholders for the hidden variables that files refer to.
  Strings ca_files;                              // The CAs that tools are configured to trust.
  std::vector<JavaTrustStore> java_trust_stores;
  size_t fingerprint = 0;  // Changes with any token and any of the above.
};

// A file counts only if commands can read it and cannot change it. `environment` is the command's, with its
// secrets.
RegistryPlan make_registry_plan(const Policy& policy, const Strings& environment);

// Returns a routine denial if only a project's file ties one of the user's tokens to `target`, which
// therefore does not get it.
std::optional<Denial> find_withheld_token(const Policy& policy, const Strings& environment,
                                          const Target& target);

// Returns whether a command could change the file that `path` names.
bool can_command_replace(const Policy& policy, const std::string& path);

}  // namespace cordon
