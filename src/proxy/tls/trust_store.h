// The root certificates against which upstream servers are verified.
#pragma once

#include <list>

#include "protocol/tls_proxy.h"
#include "proxy/tls/certificates.h"

namespace cordon::tls {

class TrustStore {
 public:
  // Reads the certificate files in `config`. Throws if they contain no certificate.
  explicit TrustStore(const InterceptionRequest& config);

  const Strings& default_roots() const { return default_roots_; }
  const Strings& extra_roots() const { return extra_roots_; }

  // Makes `context` verify every server. This object must outlive `context`.
  void enable_verification(SSL_CTX* context);

 private:
  static int verify_chain(X509_STORE_CTX* verification, void* self);
  void load_roots_by_subject(const X509_NAME* name, X509_STORE* store);

  Strings default_roots_;
  Strings extra_roots_;
  // A root is parsed and added to the X509_STORE only when a chain first refers to its subject.
  std::list<std::pair<OpenSslPtr<X509_NAME>, std::string_view>> unloaded_roots_;
};

}  // namespace cordon::tls
