// Provides a command with the TLS proxy's CA certificate and the placeholders of masked credentials.
#pragma once

#include "base/fd.h"
#include "policy/env/command_environment.h"
#include "protocol/tls_proxy.h"

namespace cordon {

// Writes the CA bundles into the temp directory, which must exist, and appends the related entries to
// `variables`.
void install_interception_artifacts(const InterceptionArtifacts& artifacts, const HostPaths& host_paths,
                                    Variables& variables);

}  // namespace cordon
