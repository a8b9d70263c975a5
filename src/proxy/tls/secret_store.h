// Holds the real values of masked credentials, and generates the placeholders that the sandbox sees instead.
#pragma once

#include "protocol/tls_proxy.h"
#include "proxy/http/credential_injector.h"

namespace cordon::tls {

class SecretStore {
 public:
  // Reads the masked files, and adds variables, files and warnings to `artifacts`. A credential that cannot
  // be masked is omitted and so stays hidden. Throws `Error` for a malformed `extract` pattern.
  SecretStore(const std::vector<Mask>& masks, InterceptionArtifacts& artifacts);

  SecretStore(const SecretStore&) = delete;

  proxy::Secrets get_secrets(const Target& target) const;

 private:
  struct StoredSecret {
    proxy::Secret secret;
    const Mask* mask;
  };

  std::string mask_secrets(std::string_view text, const Mask& mask) const;

  std::vector<Mask> masks_;
  std::vector<StoredSecret> items_;
};

}  // namespace cordon::tls
