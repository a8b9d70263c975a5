#include "proxy/tls/trust_store.h"

#include <algorithm>

#include "base/files.h"
#include "protocol/root_certificates.h"
#include "proxy/tls/java_trust_store.h"

namespace cordon::tls {
namespace {

// An unreadable `path` yields no certificates, because one settings file may be shared by machines that lack
// some of the files.
Strings read_certificate_file(const std::string& path) {
  return access(path.c_str(), R_OK) == 0 ? extract_pem_certificates(read_file(path).value_or("")) : Strings();
}

}  // namespace

TrustStore::TrustStore(const InterceptionRequest& config) {
  if (!config.roots_file.empty()) default_roots_ = read_certificate_file(config.roots_file);
  for (const std::string_view path : split(config.roots_file.empty() ? kSystemBundles : "", ' ')) {
    if (default_roots_.empty()) default_roots_ = read_certificate_file(std::string(path));
  }
  for (const std::string& path : config.extra_roots_files) {
    for (std::string& der : read_certificate_file(path)) extra_roots_.push_back(std::move(der));
  }
  // A trust store repeats most default roots, and Node would parse each extra root at every start.
  for (const JavaTrustStore& store : config.java_trust_stores) {
    if (access(store.path.c_str(), R_OK) != 0) continue;
    for (std::string& der : extract_java_certificates(read_file(store.path).value_or(""), store.password)) {
      if (!std::ranges::contains(default_roots_, der)) extra_roots_.push_back(std::move(der));
    }
  }
  if (default_roots_.empty() && extra_roots_.empty()) {
    fail(
        "tlsTerminate: no root certificate is in {}, so no host could be verified; list a file in "
        "extraCaCertPaths",
        config.roots_file.empty() ? "the system's bundle" : "SSL_CERT_FILE, " + config.roots_file);
  }
}

void TrustStore::enable_verification(SSL_CTX* context) {
  for (const Strings* list : {&default_roots_, &extra_roots_}) {
    for (const std::string& der : *list) {
      if (OpenSslPtr<X509_NAME> subject = parse_subject_name(der))
        unloaded_roots_.emplace_back(std::move(subject), der);
    }
  }
  ERR_clear_error();
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context, verify_chain, this);
  // As in curl and Go, a listed certificate is a trust anchor even if it is not self-signed.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
}

void TrustStore::load_roots_by_subject(const X509_NAME* name, X509_STORE* store) {
  unloaded_roots_.remove_if([&](const auto& root) {
    if (X509_NAME_cmp(root.first.get(), name) != 0) return false;
    if (const OpenSslPtr<X509> parsed = parse_certificate(root.second))
      X509_STORE_add_cert(store, parsed.get());
    return true;
  });
}

int TrustStore::verify_chain(X509_STORE_CTX* verification, void* self) {
  const STACK_OF(X509)* chain = X509_STORE_CTX_get0_untrusted(verification);
  for (int index = 0; index < sk_X509_num(chain); ++index) {
    const X509* certificate = sk_X509_value(chain, index);
    for (const X509_NAME* name : {X509_get_subject_name(certificate), X509_get_issuer_name(certificate)})
      static_cast<TrustStore*>(self)->load_roots_by_subject(name, X509_STORE_CTX_get0_store(verification));
  }
  return X509_verify_cert(verification) == 1 ? 1 : 0;
}

}  // namespace cordon::tls
