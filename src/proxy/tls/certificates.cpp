#include "proxy/tls/certificates.h"

#include <openssl/pem.h>
#include <openssl/sha.h>

#include "base/base64.h"
#include "base/byte_reader.h"
#include "proxy/http/http_message.h"
#include "proxy/proxy_error.h"

namespace cordon::tls {

Strings extract_pem_certificates(std::string_view pem) {
  const OpenSslPtr<BIO> reader = make_memory_bio(pem);
  Strings certificates;
  unsigned char* der = nullptr;
  long size = 0;
  while (PEM_bytes_read_bio(&der, &size, nullptr, PEM_STRING_X509, reader.get(), nullptr, nullptr) == 1) {
    certificates.emplace_back(der, der + size);
    OPENSSL_free(der);
  }
  ERR_clear_error();
  return certificates;
}

std::string to_pem(const Strings& certificates) {
  constexpr size_t kLineLength = 64;
  std::string pem;
  for (const std::string& der : certificates) {
    const std::string text = to_base64(der);
    pem += "-----BEGIN CERTIFICATE-----\n";
    for (size_t offset = 0; offset < text.size(); offset += kLineLength)
      pem.append(text, offset, kLineLength).append("\n");
    pem += "-----END CERTIFICATE-----\n";
  }
  return pem;
}

// Uses JKS because Java ignores the certificates in a PKCS #12 file written by OpenSSL 3.0.
std::string to_java_key_store(const Strings& certificates) {
  constexpr size_t kMagic = 0xfeedfeed;
  constexpr size_t kVersion = 2;
  constexpr size_t kTrustedCertificate = 2;
  const auto add_length_prefix = [](const std::string& bytes, size_t width) {
    return to_big_endian(bytes.size(), width) + bytes;
  };
  std::string store =
      to_big_endian(kMagic, 4) + to_big_endian(kVersion, 4) + to_big_endian(certificates.size(), 4);
  for (size_t alias = 0; const std::string& der : certificates) {
    store += to_big_endian(kTrustedCertificate, 4) + add_length_prefix(std::to_string(alias++), 2) +
             to_big_endian(0, 8) + add_length_prefix("X.509", 2) + add_length_prefix(der, 4);
  }
  // A JKS file ends with the SHA-1 digest of the default password in UTF-16, a fixed phrase and the content.
  std::string digest_input;
  for (const char c : std::string_view("changeit")) digest_input += to_big_endian(c, 2);
  digest_input += "Mighty Aphrodite" + store;
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  check_openssl(SHA1(to_unsigned_bytes(digest_input), digest_input.size(),
                     reinterpret_cast<unsigned char*>(digest.data())) != nullptr,
                "write Java's key store");
  return store + digest;
}

OpenSslPtr<X509> parse_certificate(std::string_view der) {
  const unsigned char* cursor = to_unsigned_bytes(der);
  return OpenSslPtr<X509>(d2i_X509(nullptr, &cursor, static_cast<long>(der.size())));
}

// RFC 5280, 4.1: two nested SEQUENCEs contain an optional version, then serial number, algorithm, issuer,
// validity and subject.
OpenSslPtr<X509_NAME> parse_subject_name(std::string_view der) {
  constexpr int kMalformed = 0x80;
  const unsigned char* cursor = to_unsigned_bytes(der);
  const unsigned char* const end = cursor + der.size();
  long size = 0;
  int tag = 0;
  int tag_class = 0;
  const auto read_der_header = [&] {
    return (ASN1_get_object(&cursor, &size, &tag, &tag_class, end - cursor) & kMalformed) == 0;
  };
  for (int depth = 0; depth < 2; ++depth) {
    if (!read_der_header()) return nullptr;
  }
  for (int field_count = 0; field_count < 4; cursor += size) {
    if (!read_der_header()) return nullptr;
    if (tag_class == V_ASN1_UNIVERSAL) ++field_count;
  }
  return OpenSslPtr<X509_NAME>(d2i_X509_NAME(nullptr, &cursor, end - cursor));
}

}  // namespace cordon::tls
