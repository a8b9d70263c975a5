// The certificate authority that clients in the sandbox trust. Its private key leaves this process only
// for `InterceptionRequest::output_directory`.
#pragma once

#include <map>
#include <vector>

#include "protocol/tls_proxy.h"
#include "proxy/tls/certificates.h"

namespace cordon::tls {

class CertificateAuthority {
 public:
  // Loads the user's CA if `config` names one, else generates a new CA. Throws `Error`.
  explicit CertificateAuthority(const InterceptionRequest& config);

  // The CA's certificate followed by its issuers, in DER.
  const Strings& certificates() const { return certificates_; }

  // Makes `connection` present a certificate for `host`. Throws `Error`.
  void use_host_certificate(SSL* connection, const Host& host);

 private:
  void generate_ca();
  void load_ca(const InterceptionRequest& config);
  void save_ca(const std::string& directory) const;
  OpenSslPtr<X509> issue_certificate(const Host& host) const;

  OpenSslPtr<EVP_PKEY> key_;
  OpenSslPtr<EVP_PKEY> leaf_key_;
  std::vector<OpenSslPtr<X509>> chain_;
  Strings certificates_;
  std::map<std::string, OpenSslPtr<X509>> certificate_cache_;
};

}  // namespace cordon::tls
