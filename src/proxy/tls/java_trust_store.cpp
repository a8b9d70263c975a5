#include "proxy/tls/java_trust_store.h"

#include <openssl/pkcs12.h>

#include "proxy/tls/certificates.h"

namespace cordon::tls {
namespace {

// JKS, and PKCS #12 without a password, hold each certificate as it is: a SEQUENCE with a two-byte length.
Strings find_unencrypted_certificates(std::string_view bytes) {
  constexpr std::string_view kSequenceTag = "\x30\x82";
  constexpr size_t kHeaderSize = 4;
  Strings certificates;
  for (size_t start = bytes.find(kSequenceTag);
       start != std::string_view::npos && start + kHeaderSize < bytes.size();) {
    const unsigned char* const header = to_unsigned_bytes(bytes) + start;
    const std::string_view der = bytes.substr(start, kHeaderSize + (size_t{header[2]} << 8) + header[3]);
    const bool is_certificate =
        der.size() > kHeaderSize && der[kHeaderSize] == kSequenceTag[0] && parse_subject_name(der);
    if (is_certificate) certificates.emplace_back(der);
    start = bytes.find(kSequenceTag, start + (is_certificate ? der.size() : 1));
  }
  return certificates;
}

Strings decrypt_pkcs12_certificates(std::string_view bytes, const std::string& password) {
  const std::unique_ptr<PKCS12, decltype(&PKCS12_free)> store(
      d2i_PKCS12_bio(make_memory_bio(bytes).get(), nullptr), PKCS12_free);
  STACK_OF(X509)* stack = nullptr;
  Strings certificates;
  if (store && PKCS12_parse(store.get(), password.c_str(), nullptr, nullptr, &stack) == 1) {
    for (int index = 0; index < sk_X509_num(stack); ++index) {
      unsigned char* der = nullptr;
      if (const int size = i2d_X509(sk_X509_value(stack, index), &der); size > 0)
        certificates.emplace_back(der, der + size);
      OPENSSL_free(der);
    }
  }
  sk_X509_pop_free(stack, X509_free);
  return certificates;
}

}  // namespace

Strings extract_java_certificates(std::string_view store, const std::string& password) {
  Strings certificates = find_unencrypted_certificates(store);
  if (certificates.empty() && !store.empty()) certificates = decrypt_pkcs12_certificates(store, password);
  ERR_clear_error();
  return certificates;
}

}  // namespace cordon::tls
