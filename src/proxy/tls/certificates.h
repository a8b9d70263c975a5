// Converts between lists of DER certificates and the file formats that clients read. Avoids full parsing,
// which takes OpenSSL 3 almost a millisecond per certificate.
#pragma once

#include "base/text.h"
#include "proxy/tls/openssl.h"

namespace cordon::tls {

// Returns only the certificates, because `pem` may also contain a private key.
Strings extract_pem_certificates(std::string_view pem);

std::string to_pem(const Strings& certificates);
std::string to_java_key_store(const Strings& certificates);

// Both functions return null if `der` is malformed.
OpenSslPtr<X509> parse_certificate(std::string_view der);
OpenSslPtr<X509_NAME> parse_subject_name(std::string_view der);

}  // namespace cordon::tls
