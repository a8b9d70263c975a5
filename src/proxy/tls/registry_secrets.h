// Holds the real values of the tokens in the user's configuration of private registries.
#pragma once

#include "protocol/tls_proxy.h"
#include "proxy/http/credential_injector.h"
#include "tools/secrets/registry_hosts.h"

namespace cordon::tls {

class RegistrySecrets {
 public:
  explicit RegistrySecrets(const RegistrySources& sources);  // Reads `sources.files`.

  proxy::Secrets get_secrets(const RegistryHost& destination) const;

 private:
  std::vector<std::pair<RegistryHost, proxy::Secret>> items_;
};

}  // namespace cordon::tls
