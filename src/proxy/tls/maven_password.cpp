#include "proxy/tls/maven_password.h"

#include <openssl/evp.h>

#include <array>

#include "base/base64.h"
#include "proxy/tls/openssl.h"

namespace cordon::tls {
namespace {

constexpr size_t kMavenSaltSize = 8;
constexpr size_t kAesBlockSize = 16;
constexpr std::string_view kMavenMasterPassphrase = "settings.security";

// The bytes are a salt, the length of a trailing padding, and AES-128-CBC ciphertext. The SHA-256 of
// `passphrase` and the salt supplies the key and then the IV.
std::optional<std::string> decrypt_maven_value(std::string_view text, std::string_view passphrase) {
  const size_t brace = text.find('{');
  if (brace == std::string_view::npos) return std::nullopt;
  const std::string bytes = from_base64(text.substr(brace + 1));
  if (bytes.size() <= kMavenSaltSize) return std::nullopt;
  std::string_view ciphertext = std::string_view(bytes).substr(kMavenSaltSize + 1);
  ciphertext.remove_suffix(
      std::min<size_t>(static_cast<unsigned char>(bytes[kMavenSaltSize]), ciphertext.size()));

  const std::string seed = std::string(passphrase) + bytes.substr(0, kMavenSaltSize);
  std::array<unsigned char, 2 * kAesBlockSize> digest{};
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(EVP_CIPHER_CTX_new(),
                                                                                EVP_CIPHER_CTX_free);
  std::string plaintext(ciphertext.size() + kAesBlockSize, '\0');
  auto* const output = reinterpret_cast<unsigned char*>(plaintext.data());
  int size = 0;
  int final_size = 0;
  const bool has_succeeded =
      context && EVP_Digest(seed.data(), seed.size(), digest.data(), nullptr, EVP_sha256(), nullptr) == 1 &&
      EVP_DecryptInit_ex(context.get(), EVP_aes_128_cbc(), nullptr, digest.data(), &digest[kAesBlockSize]) ==
          1 &&
      EVP_DecryptUpdate(context.get(), output, &size, to_unsigned_bytes(ciphertext),
                        static_cast<int>(ciphertext.size())) == 1 &&
      EVP_DecryptFinal_ex(context.get(), output + size, &final_size) == 1;
  ERR_clear_error();
  return has_succeeded ? std::optional(plaintext.substr(0, size + final_size)) : std::nullopt;
}

}  // namespace

std::optional<std::string> decrypt_maven_password(std::string_view password,
                                                  std::string_view master_password) {
  const std::optional<std::string> passphrase = decrypt_maven_value(master_password, kMavenMasterPassphrase);
  return passphrase ? decrypt_maven_value(password, *passphrase) : std::nullopt;
}

}  // namespace cordon::tls
