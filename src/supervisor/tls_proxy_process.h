// The proxy process of a run with TLS inspection. With tlsTerminate it starts before the sandbox, which needs
// its CA certificate and placeholders. The sandbox's first processes are forks of the supervisor, so the
// supervisor never reads the CA key or the files of masks. For private registries alone the proxy uses a
// saved CA, and starts at the first connection.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "policy/policy.h"
#include "protocol/proxy_control.h"
#include "protocol/tls_proxy.h"
#include "supervisor/helper_process.h"

namespace cordon {

using ProxyProcess = HelperProcess<proxy_control::SupervisorEnd>;

class TlsProxyProcess {
 public:
  // Inspects TLS if tlsTerminate is set, or if a host with a registry token is approved or could be at a
  // prompt. Throws `Error` if the inspection that tlsTerminate requests cannot be set up.
  TlsProxyProcess(const Policy& policy, const Strings& environment, const std::function<bool()>& can_prompt);
  TlsProxyProcess(const TlsProxyProcess&) = delete;

  // Null if the command needs no CA and no placeholder.
  const InterceptionArtifacts* artifacts() const { return artifacts_ ? &*artifacts_ : nullptr; }

  // Returns false if a masked file or a registry token has changed, or if `environment` has different values
  // for masked variables.
  bool is_current(const Strings& environment) const;

  // Transfers ownership of the process, if one was started before the sandbox.
  std::optional<ProxyProcess> take_process() { return std::move(process_); }

  // Starts a process that is waiting for `Start`, or returns nullopt if the plain proxy suffices.
  std::optional<ProxyProcess> start_deferred_process() const;

 private:
  void set_up_registry_inspection(InterceptionRequest request);

  const Policy& policy_;
  size_t mask_fingerprint_ = 0;
  size_t registry_fingerprint_ = 0;
  std::optional<InterceptionArtifacts> artifacts_;
  std::optional<ProxyProcess> process_;
  std::optional<InterceptionRequest> deferred_request_;
};

}  // namespace cordon
