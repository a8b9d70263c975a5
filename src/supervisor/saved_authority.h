// Keeps a CA and its bundles between runs. A client reads its roots before it connects, so without a saved CA
// every command of a user with a registry token would have to wait for OpenSSL to start.
#pragma once

#include <functional>
#include <optional>

#include "policy/policy.h"
#include "protocol/tls_proxy.h"

namespace cordon {

using ArtifactsGenerator = std::function<InterceptionArtifacts(const InterceptionRequest&)>;

// Returns the bundles for the roots of `request`, and sets its certificate and key files. Calls `generate`,
// which runs the proxy, if no CA is saved for those roots. Returns nullopt if no CA can be saved out of a
// command's reach.
std::optional<InterceptionArtifacts> load_saved_authority(const Policy& policy, InterceptionRequest& request,
                                                          const ArtifactsGenerator& generate);

}  // namespace cordon
