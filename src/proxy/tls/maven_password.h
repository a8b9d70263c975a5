// Decrypts a password that `mvn --encrypt-password` wrote. A command sees a placeholder for the master
// password too, so Maven cannot do that itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cordon::tls {

// `master_password` is the encrypted value from settings-security.xml. Returns nullopt unless `password`
// holds {BASE64} in the format of Maven 3.
std::optional<std::string> decrypt_maven_password(std::string_view password,
                                                  std::string_view master_password);

}  // namespace cordon::tls
