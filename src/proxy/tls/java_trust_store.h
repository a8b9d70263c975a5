// Reads the root certificates of a Java trust store.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace cordon::tls {

// Returns the certificates of a JKS or PKCS #12 file in DER, or none if `password` does not decrypt them.
Strings extract_java_certificates(std::string_view store, const std::string& password);

}  // namespace cordon::tls
